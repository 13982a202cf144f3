"""Messages that accompany a result."""

from enum import Enum
from typing import Self


class Severity(Enum):
    INFO = "info"
    # The method's own estimate does not exist, and a stated remedy replaces it.
    WARNING = "warning"


class Note(str):
    """A sentence for the user. Programs test its `code` and `severity`, never its wording."""

    code: str  # snake_case, such as "singular_covariance"
    severity: Severity
    options: tuple[str, ...]  # keywords in the text, marked as in `OptionError`

    def __new__(
        cls, code: str, text: str, severity: Severity = Severity.INFO, options: tuple[str, ...] = ()
    ) -> Self:
        note = super().__new__(cls, text)
        note.code = code
        note.severity = severity
        note.options = options
        return note

    def __reduce__(self) -> tuple[type[Self], tuple[str, str, Severity, tuple[str, ...]]]:
        return type(self), (self.code, str(self), self.severity, self.options)
