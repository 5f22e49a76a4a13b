"""A legend above the axes, in as many rows as its entries need."""

from typing import Any

from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.colors import to_hex, to_rgba_array
from matplotlib.container import BarContainer, ErrorbarContainer
from matplotlib.lines import Line2D
from matplotlib.transforms import IdentityTransform

from unfool.plots.style import INK
from unfool.report.svg.renderer import Pen, Renderer

_PEN = Pen(9, INK)
_ROW, _GAP, _BETWEEN = 13.0, 4.0, 10.0  # points


class Key:
    """`width` is the room for a row; `options` are those that `legend` was called with, if it was."""

    def __init__(self, ax: Axes, width: float, options: dict[str, Any] | None) -> None:
        handles, names = ([], []) if options is None else ax.get_legend_handles_labels()
        self.ax, self.at_right = ax, "right" in (options or {}).get("loc", "")
        self.sample = _PEN.size * (options or {}).get("handlelength", 2)
        self.entries: list[tuple[int, float, Any, str]] = []
        row, x, self.width = 0, 0.0, 0.0
        for handle, name in zip(handles, names, strict=True):
            if isinstance(handle, BarContainer) and not handle:
                continue
            needed = self.sample + _GAP + _PEN.width(name)
            if x and x + needed > width:
                row, x = row + 1, 0
            self.entries.append((row, x, handle, name))
            self.width = max(self.width, x + needed)
            x += needed + _BETWEEN
        self.height = (row + 1) * _ROW + _GAP if names else 0

    def draw(self, renderer: Renderer) -> None:
        box = self.ax.bbox
        left = box.x1 - self.width if self.at_right else box.x0
        for row, x, handle, name in self.entries:
            x, y = left + x, box.y1 + self.height - (row + 0.5) * _ROW
            line = _likeness(handle)
            line.set_data([x, x + self.sample / 2, x + self.sample], [y] * 3)
            line.set_transform(IdentityTransform())
            line.set_clip_on(False)
            line.draw(renderer)
            renderer.write(name, x + self.sample + _GAP, y, _PEN)


def _likeness(handle: Any) -> Line2D:
    """A line of three points that stands for what was drawn. An area is a thick one."""
    if isinstance(handle, Line2D):
        line = Line2D([], [], markevery=[1])
        line.update_from(handle)
        line.set_linewidth(max(1.2, handle.get_linewidth()))  # The colour of a hairline cannot be told.
        return line
    if isinstance(handle, ErrorbarContainer):
        return Line2D([], [], color=handle.lines[0].get_color(), linewidth=1.2, marker="|", markevery=[0, 2])
    if isinstance(handle, LineCollection):
        return Line2D([], [], color=to_hex(to_rgba_array(handle.get_color())[0]), linewidth=2)
    area = handle[0] if isinstance(handle, BarContainer) else handle
    colour = to_hex(to_rgba_array(area.get_facecolor())[0], keep_alpha=True)
    return Line2D([], [], color=colour, linewidth=7, solid_capstyle="butt")
