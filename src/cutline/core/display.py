"""The hooks through which `print`, a prompt and a notebook display a result.

The report layer implements `Renderer`. The package root registers a loader for it, so no result
class depends on that layer, and it is imported only when a result is displayed.
"""

from collections.abc import Callable
from typing import Any, Protocol


class Renderer(Protocol):
    def build_content(self, result: Any, /) -> Any:
        """Return the `ReportContent` of `result`."""

    def format_summary(self, result: Any, /) -> str: ...

    def format_text(self, result: Any, /) -> str: ...

    def format_html(self, result: Any, /) -> str: ...


_load_renderer: Callable[[], Renderer]


def set_renderer_loader(loader: Callable[[], Renderer]) -> None:
    global _load_renderer
    _load_renderer = loader


class Displayed:
    """Mixin that displays a result as HTML in a notebook."""

    __slots__ = ()

    def _repr_html_(self) -> str:
        return _load_renderer().format_html(self)


class Reported(Displayed):
    """Mixin whose `repr` is the result's summary, and whose `str` adds its tables and notes."""

    __slots__ = ()

    def build_content(self) -> Any:
        """Return the result's title, summary, tables and notes as a `ReportContent`."""
        return _load_renderer().build_content(self)

    def __repr__(self) -> str:
        return _load_renderer().format_summary(self)

    def __str__(self) -> str:
        return _load_renderer().format_text(self)
