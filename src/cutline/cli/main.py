"""The command group: loads a subcommand on demand, and maps failures to exit codes."""

import sys
from functools import cache
from importlib import import_module
from typing import Any

import click

from cutline.cli.failures import EXPECTED_FAILURES, report_failure
from cutline.cli.provenance import ARGUMENTS_KEY

COMMANDS = (
    "fit",
    "predict",
    "evaluate",
    "compare",
    "subsets",
    "validate",
    "simulate",
    "reproduce",
    "verify",
    "example",
)
LIST_SYNTAX_HINT = (
    'Write a list with commas and no spaces, and quote a name that has spaces: age,"body mass".'
)


class LazyGroup(click.Group):
    """Imports `cutline.cli.commands.NAME` only when NAME runs, to keep start-up short."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        return _load_command(cmd_name) if cmd_name in COMMANDS else None

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        ctx.meta[ARGUMENTS_KEY] = tuple(args)
        try:
            return super().parse_args(ctx, args)  # prints --help and --version
        except EXPECTED_FAILURES as error:
            ctx.exit(report_failure(error))

    def invoke(self, ctx: click.Context) -> Any:
        try:
            super().invoke(ctx)
            if sys.stdout:
                sys.stdout.flush()  # a buffered write may fail only now
        except click.UsageError as error:
            if "unexpected extra argument" in error.message:
                raise click.UsageError(f"{error.message}. {LIST_SYNTAX_HINT}", error.ctx) from None
            raise
        except EXPECTED_FAILURES as error:
            ctx.exit(report_failure(error, self.get_command(ctx, ctx.invoked_subcommand or "")))


@cache
def _load_command(name: str) -> click.Command:
    add_verbose_option = click.option(
        "--verbose",
        is_flag=True,
        expose_value=False,
        callback=_enable_logging,
        help="Log the solver's stages and counters to standard error.",
    )
    return add_verbose_option(import_module(f"cutline.cli.commands.{name}").run_command)


def _enable_logging(context: click.Context, _: click.Parameter, is_verbose: bool) -> None:
    if is_verbose:
        from cutline.cli.verbose import show_log_records  # imports logging

        context.find_root().with_resource(show_log_records())


@click.group(cls=LazyGroup, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="cutline")
def main() -> None:
    """Discriminant analysis: the linear rule with the fewest errors, with proof."""
