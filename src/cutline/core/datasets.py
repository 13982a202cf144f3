"""The example data sets that are installed with the package."""

from importlib.resources import files

TARGET_COLUMNS = {"iris": "Species", "iris3": "Species", "banknote": "Status"}  # by data set name


def read_bundled_text(name: str) -> str:
    return (files("cutline") / "data" / f"{name}.csv").read_text(encoding="utf-8")
