"""What the study commands take from a data set: its blocks of columns, its title and its notes."""

from collections.abc import Sequence
from dataclasses import replace

from cutline.core.formatting import format_feature_names
from cutline.core.notes import Note
from cutline.core.statistics.collinearity import find_independent_columns
from cutline.report.documents.document import Document
from cutline.report.documents.evaluated_fit import format_title_suffix
from cutline.report.documents.study import StudyResult, build_study_document
from cutline.report.documents.variables import build_variable_labels_table
from cutline.tables.dataset import Dataset


def build_predictor_blocks(dataset: Dataset) -> dict[str, range]:
    """Return each predictor's columns, so that a category's indicators are selected together."""
    blocks = {}
    start = 0
    for predictor in dataset.coding.predictors:
        stop = start + len(predictor.features)
        blocks[predictor.column] = range(start, stop)
        start = stop
    return blocks


def build_dataset_document(result: StudyResult, dataset: Dataset) -> Document:
    """Return the document of `result`, with the source of `dataset` and its notes."""
    document = build_study_document(result)
    content = document.content
    notes = [*dataset.notes, *content.notes, *_build_constant_notes(dataset)]
    title = f"{content.title} {format_title_suffix(dataset)}"
    data = {"source": dataset.source, "target": dataset.target, **document.data, "notes": notes}
    tables = list(content.tables)
    if labels_table := build_variable_labels_table(dataset.coding, dataset.variable_labels):
        tables.append(labels_table)
    content = replace(content, title=title, tables=tables, notes=notes)
    return replace(document, content=content, data=data)


def append_notes(document: Document, new_notes: Sequence[str]) -> Document:
    notes = [*document.content.notes, *new_notes]
    content = replace(document.content, notes=notes)
    return replace(document, content=content, data=document.data | {"notes": notes})


def _build_constant_notes(dataset: Dataset) -> list[Note]:
    sample = dataset.sample
    constant_columns = find_independent_columns(sample.X, sample.weight).constant
    if not len(constant_columns):
        return []
    names = format_feature_names(sample.features, constant_columns)
    return [Note("constant_predictors", f"Uninformative, because constant: {names}.")]
