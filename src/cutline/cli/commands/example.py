"""`cutline example`: copy a bundled data set to the current directory."""

from pathlib import Path

import click

from cutline.cli.console import print_message
from cutline.core.datasets import TARGET_COLUMNS, read_bundled_text
from cutline.core.errors import InputError
from cutline.runtime.files import write_text


@click.command("example", short_help="Write an example table: iris, iris3 or banknote.")
@click.argument("name", type=click.Choice(list(TARGET_COLUMNS)))
def run_command(name: str) -> None:
    """Write NAME.csv to the current directory.

    iris has two species of iris, iris3 all three, and banknote the Swiss bank notes.
    """
    path = Path(f"{name}.csv")
    text = read_bundled_text(name)
    is_unchanged_copy = path.is_file() and path.read_bytes() == text.encode()
    if path.exists() and not is_unchanged_copy:
        raise InputError(
            f"{path} exists and differs from the example; move it, or change the directory."
        )
    write_text(path, text)
    print_message(f"Wrote {path}. Try: cutline fit {path} --target {TARGET_COLUMNS[name]}")
