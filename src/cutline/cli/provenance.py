"""What a reader needs to repeat a run: the version, the command and the seed."""

import shlex

import click

# The key of the command-line arguments in Click's `Context.meta`.
ARGUMENTS_KEY = f"{__name__}.arguments"


def collect_provenance(seed: int | None) -> list[tuple[str, str]]:
    """Return the names and values for the running command. A `seed` of None is omitted."""
    from importlib.metadata import version  # too slow an import for a plain fit

    arguments = click.get_current_context().meta[ARGUMENTS_KEY]
    entries = [
        ("Software", f"cutline {version('cutline')}"),
        ("Command", shlex.join(["cutline", *arguments])),
    ]
    return entries if seed is None else [*entries, ("Seed", str(seed))]
