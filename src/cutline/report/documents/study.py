"""A study's result as a document. Importing this module registers the builders of every study."""

from typing import Protocol

from cutline.core.results import ResultTable
from cutline.report.documents import simulation, stepwise, study_charts, subsets, validation
from cutline.report.documents.content import build_charts, build_content
from cutline.report.documents.document import Document

__all__ = [
    "build_study_document",
    "simulation",
    "stepwise",
    "study_charts",
    "subsets",
    "validation",
]


class StudyResult(Protocol):
    def to_dict(self) -> dict[str, object]: ...

    def tidy(self) -> ResultTable: ...


def build_study_document(result: StudyResult) -> Document:
    return Document(build_content(result), result.to_dict(), build_charts(result), result.tidy())
