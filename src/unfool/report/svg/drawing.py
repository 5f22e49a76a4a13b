"""From a plot to the text of its SVG."""

import io
import re
from collections.abc import Callable
from typing import Any

import matplotlib
from matplotlib.axes import Axes
from matplotlib.backend_bases import FigureCanvasBase
from matplotlib.figure import Figure
from matplotlib.layout_engine import TightLayoutEngine

from unfool.plots.style import INK
from unfool.report.svg.axes import PageAxes
from unfool.report.svg.renderer import FONTS, Renderer

_STYLE: dict[Any, Any] = {
    "svg.fonttype": "none",
    "font.size": 9.5,
    "font.sans-serif": FONTS,
    "axes.labelcolor": INK,
    "axes.titley": 1.0,  # Placing a title, even an empty one, would measure every tick.
    "axes.formatter.useoffset": False,
}
_NO_METADATA = dict.fromkeys(["Creator", "Date", "Format", "Type"])
_PATH, _FINER_THAN_SEEN = re.compile(r'<path d="[^"]*"'), re.compile(r"(?<=\.\d\d)\d+| (?=\n)")


class _Canvas(FigureCanvasBase):
    """Has text measured by the renderer that will write it."""

    def __init__(self, figure: Figure, renderer: Renderer) -> None:
        super().__init__(figure)
        self.get_renderer = lambda: renderer


def to_svg(draw: Callable[[Axes], Any], width: float, height: float, salt: str) -> str:
    """What `draw(ax)` makes, in so many inches. `salt` keeps its ids apart from those of other charts on the page."""
    text = io.StringIO()
    with matplotlib.rc_context(_defaults() | _STYLE | {"svg.hashsalt": salt}):
        figure = Figure(figsize=(width, height), dpi=72, frameon=False)
        renderer = Renderer(*figure.bbox.size, text, basename=salt, metadata=_NO_METADATA)
        _Canvas(figure, renderer)
        ax = figure.add_subplot(axes_class=PageAxes)
        assert isinstance(ax, PageAxes)
        draw(ax)
        lettering = ax.arrange(renderer) if ax.is_plain else _left_to_matplotlib(figure, ax)
        for part in (figure, *lettering):
            part.draw(renderer)
        renderer.finalize()
    svg = text.getvalue().partition("<svg")[2]
    svg = _PATH.sub(lambda path: _FINER_THAN_SEEN.sub("", path[0]), svg)
    return f'<svg font-family="{", ".join(FONTS)}, sans-serif"{svg}'


def _left_to_matplotlib(figure: Figure, ax: PageAxes) -> list[Any]:
    if ax.legend_options is not None:
        Axes.legend(ax, **ax.legend_options)
    # `savefig` with a layout engine would draw everything twice, and a `rect` would measure it twice.
    TightLayoutEngine(rect=None).execute(figure)  # type: ignore[arg-type]
    return []


def _defaults() -> dict[Any, Any]:
    """What undoes the user's own style. Even reading the backend would load pyplot."""
    now, defaults = matplotlib.rcParams, matplotlib.rcParamsDefault
    return {name: defaults[name] for name in defaults if name != "backend" and now[name] != defaults[name]}
