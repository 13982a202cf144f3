"""The units that enter and leave a subset: one column, or all indicators of a category."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

from cutline.core.errors import InputError
from cutline.core.sample import Sample
from cutline.core.validation import check_integer

type Blocks = Mapping[str, Sequence[int | str]]  # a predictor's name, and its columns
type Subset = tuple[int, ...]  # indices of predictors, ascending


@dataclass(frozen=True, slots=True)
class Predictors:
    names: tuple[str, ...]
    blocks: tuple[tuple[int, ...], ...]  # the column indices of each predictor

    def __len__(self) -> int:
        return len(self.names)

    def get_columns(self, subset: Iterable[int]) -> list[int]:
        return sorted(column for predictor in subset for column in self.blocks[predictor])

    def get_names(self, subset: Iterable[int]) -> list[str]:
        return [self.names[predictor] for predictor in subset]


def make_predictors(sample: Sample, blocks: Blocks | None) -> Predictors:
    """Validate `blocks`. Each column that is in no block is a predictor of its own."""
    blocks = blocks or {}
    free_columns = dict(enumerate(sample.features))
    names_by_block = {}
    for name, members in blocks.items():
        columns = [_get_column_index(name, member, sample.features) for member in members]
        for column in columns:
            if free_columns.pop(column, None) is None:
                raise InputError(f"Column {sample.features[column]!r} is in a block twice.")
        if columns:
            names_by_block[tuple(sorted(columns))] = str(name)
    if duplicate_names := set(map(str, blocks)).intersection(free_columns.values()):
        raise InputError(
            f"The block {min(duplicate_names)!r} has the name of a column that is not in it."
        )
    names_by_block |= {(column,): name for column, name in free_columns.items()}
    sorted_blocks = tuple(sorted(names_by_block))
    return Predictors(tuple(names_by_block[block] for block in sorted_blocks), sorted_blocks)


def list_maximal_subsets(subset: Subset) -> list[Subset]:
    """Return `subset` without each of its predictors in turn."""
    return [subset[:index] + subset[index + 1 :] for index in range(len(subset))]


def _get_column_index(block_name: str, column: int | str, features: Sequence[str]) -> int:
    if not isinstance(column, str):
        name = f"A column index of the block {block_name!r}"
        return check_integer(name, column, 0, len(features) - 1)
    if features.count(column) != 1:
        raise InputError(
            f"A block names {column!r}, but X has {features.count(column)} such columns."
        )
    return features.index(column)
