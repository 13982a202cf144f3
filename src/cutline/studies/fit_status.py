"""Counts of failed and unproven fits, which every study reports."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from enum import IntEnum

import numpy as np

from cutline.core.errors import FitError
from cutline.core.notes import Note
from cutline.studies.execution.tasks import ReplicateResult


class FitState(IntEnum):
    FITTED = 0
    UNPROVEN = 1  # a limit stopped the method
    FAILED = 2  # the method found no rule, and the majority-class rule replaced it

    @property
    def label(self) -> str:
        """The status string in results: "fitted", "unproven" or "failed"."""
        return self.name.lower()


@dataclass(slots=True)
class FitStatusCounts:
    """How many of a method's fits failed or were not proven optimal."""

    method: str
    fits: int = 0
    failed: int = 0
    unproven: int = 0
    reason: str = ""  # the message of the first failure

    @property
    def has_successful_fit(self) -> bool:
        return self.failed < self.fits

    def add_counts(self, fits: int, failed: int, unproven: int, reason: str) -> None:
        self.fits += fits
        self.failed += failed
        self.unproven += unproven
        self.reason = self.reason or reason


def encode_fit_states(statuses: Iterable[tuple[FitState, str]]) -> ReplicateResult:
    """Return the arrays that `count_fit_states` reads, from (state, failure message) pairs."""
    states, messages = zip(*statuses, strict=True)
    return {
        "state_counts": np.eye(len(FitState), dtype=np.int64)[list(states)],
        "failure_messages": np.array(messages),
    }


def count_fit_states(statuses: Sequence[FitStatusCounts], replicate: ReplicateResult) -> None:
    """Add each row of a replicate's "state_counts" and "failure_messages" to its status."""
    state_counts = replicate["state_counts"].tolist()
    messages = replicate["failure_messages"].tolist()
    for status, counts, message in zip(statuses, state_counts, messages, strict=True):
        status.add_counts(sum(counts), counts[FitState.FAILED], counts[FitState.UNPROVEN], message)


def check_any_fit_succeeded(statuses: Sequence[FitStatusCounts]) -> None:
    if not any(status.has_successful_fit for status in statuses):
        raise FitError(f"Every fit of {statuses[0].method} failed: {statuses[0].reason}")


def build_fit_status_notes(*statuses: FitStatusCounts) -> list[Note]:
    """Return notes on each method's failed and unproven fits, summed over `statuses`."""
    notes = []
    for total in _sum_by_method(statuses):
        if total.failed:
            text = (
                f"{total.method}: {total.failed:,} of {total.fits:,} fits failed, and were "
                f"replaced by the majority-class rule. The first failure: {total.reason}"
            )
            notes.append(Note("failed_fits", text))
        if total.unproven:
            text = (
                f"{total.method}: {total.unproven:,} of {total.fits:,} fits were not proven "
                "optimal within their limits, and use the best rule found."
            )
            notes.append(Note("unproven_fits", text))
    return notes


def _sum_by_method(statuses: Iterable[FitStatusCounts]) -> list[FitStatusCounts]:
    totals: dict[str, FitStatusCounts] = {}
    for status in statuses:
        total = totals.setdefault(status.method, FitStatusCounts(status.method))
        total.add_counts(status.fits, status.failed, status.unproven, status.reason)
    return list(totals.values())
