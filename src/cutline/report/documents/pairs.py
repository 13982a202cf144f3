"""The results of each pair of classes, for a rule that is their vote."""

from typing import Any

from cutline.core.evaluation import count_errors, sum_weights
from cutline.core.fit import Fit
from cutline.core.results import Cell, ResultTable
from cutline.core.rule import list_class_pairs
from cutline.core.sample import Sample


def build_pairs_json(fit: Fit, sample: Sample) -> list[dict[str, Any]]:
    """Return an object for each of `fit.pair_fits`, recounted on its own two classes."""
    records = []
    for pair, pair_fit in zip(list_class_pairs(len(sample.classes)), fit.pair_fits, strict=True):
        pair_sample = sample.take_pair(*pair)
        record = {
            "classes": pair_sample.classes,
            "observations": sum_weights(pair_sample.weight),
            "errors": count_errors(pair_fit.rule, pair_sample),
            "complete": pair_fit.complete,
        }
        if solution := pair_fit.solution:
            record.update(
                lower_bound=solution.lower_bound, optimal=solution.optimal, status=solution.status
            )
        records.append(record)
    return records


def build_pairs_table(fit: Fit, sample: Sample) -> ResultTable | None:
    if not fit.pair_fits:
        return None
    keys_by_heading = {
        "Observations": "observations",
        "Errors" if sample.has_unit_costs else "Cost": "errors",
    }
    note = "Each pair's rule is fitted to, and counted on, the observations of its two classes."
    if fit.solution:
        keys_by_heading |= {"Lower bound": "lower_bound", "Status": "status"}
        note += " No linear rule for a pair goes below its lower bound."
    rows: list[list[Cell]] = [
        [*map(str, record["classes"]), *(record[key] for key in keys_by_heading.values())]
        for record in build_pairs_json(fit, sample)
    ]
    return ResultTable("Pairs of classes", ["First", "Second", *keys_by_heading], rows, note)
