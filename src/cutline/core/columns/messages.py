"""Errors and notes that name reading options, written as keywords in backticks."""

import re

from cutline.core.errors import OptionError
from cutline.core.notes import Note

_OPTION_NAME = re.compile(
    r"`(target|features|drop|categorical|numeric|reference|groups|positive|weights|weight_type"
    r"|group_by|sheet|encoding|separator|decimal|header|missing|missing_in|not_missing)`"
)


def make_error(message: str) -> OptionError:
    return OptionError(message, *_OPTION_NAME.findall(message))


def make_note(code: str, text: str) -> Note:
    return Note(code, text, options=tuple(_OPTION_NAME.findall(text)))
