"""The roles that the options, and the file's own weight declaration, give to columns."""

from dataclasses import dataclass
from typing import Any

from cutline.core.columns.column import ColumnFormat
from cutline.core.columns.messages import make_error
from cutline.core.columns.table import NameIndex
from cutline.core.formatting import quote_value
from cutline.tables.options import DatasetOptions
from cutline.tables.preprocessing.column_formats import FormatInference


@dataclass(frozen=True, slots=True)
class ColumnRoles:
    """Column indices by role."""

    target: int
    weight: int | None
    group: int | None
    candidates: list[int]  # for predictors, in order
    requested: set[int]  # predictors that are never excluded
    categorical: set[int]
    numeric: set[int]
    references: dict[int, Any]  # the reference level of a categorical predictor

    def infer_format(self, index: int, inference: FormatInference) -> ColumnFormat:
        if index in self.numeric or index == self.weight:
            return inference.infer_numeric_format(index)
        if index in self.categorical or index == self.group:
            return inference.infer_text_format(index)
        if index in self.requested:
            return inference.infer_predictor_format(index)
        return inference.infer_format(index)


def assign_roles(
    names: NameIndex, options: DatasetOptions, declared_weight: int | None
) -> ColumnRoles:
    """`declared_weight` applies unless the options give that column another role."""
    target = names.get_index(options.target)
    group = None if options.group_by is None else names.get_index(options.group_by)
    features = [] if options.features is None else names.parse_name_lists(options.features)
    dropped = set(names.parse_name_lists(options.drop))
    weight = None
    if options.weights is not None:
        weight = names.get_index(options.weights)
    elif declared_weight not in {target, group, *features, *dropped}:
        weight = declared_weight
    reserved = [index for index in (target, weight, group) if index is not None]
    for index in reserved:
        if reserved.count(index) > 1 or index in features:
            raise make_error(
                "`target`, `weights`, `group_by` and `features` must be different columns, but "
                f"{quote_value(names.names[index])} is named twice."
            )
    references = {names.get_index(name): level for name, level in options.reference.items()}
    categorical = {*names.parse_name_lists(options.categorical), *references} - {target}
    numeric = set(names.parse_name_lists(options.numeric))
    if conflicts := numeric.intersection(references):
        name = quote_value(names.names[min(conflicts)])
        raise make_error(f"{name} is named in `numeric`, so it can have no `reference`.")
    offered = range(len(names.names)) if options.features is None else dict.fromkeys(features)
    excluded = {*reserved, *dropped}
    return ColumnRoles(
        target=target,
        weight=weight,
        group=group,
        candidates=[index for index in offered if index not in excluded],
        requested={*features, *categorical, *numeric},
        categorical=categorical,
        numeric=numeric,
        references=references,
    )
