"""The interface through which an analysis reports its progress."""

from typing import Protocol

from cutline.core.solution import Progress


class ProgressObserver(Protocol):
    def report_method(self, method: str, method_number: int, method_count: int) -> None:
        """Report that a comparison starts to fit `method`."""

    def report_search(self, method: str, state: Progress) -> None:
        """Report the incumbent and the lower bound of a running search."""

    def report_fold(self, method: str, completed_count: int, fold_count: int) -> None:
        """Report the end of a cross-validation fold."""
