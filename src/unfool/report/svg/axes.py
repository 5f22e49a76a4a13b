"""Axes that leave their lettering to rulers and a key."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.text import Annotation
from matplotlib.ticker import FixedFormatter, FixedLocator
from matplotlib.transforms import Bbox

from unfool.report.svg.key import Key
from unfool.report.svg.renderer import Renderer
from unfool.report.svg.rulers import Ruler

_PAD = 8.0  # points


class PageAxes(Axes):
    """A plot draws on these as on any axes."""

    legend_options: dict[str, Any] | None = None

    def legend(self, **options: Any) -> None:  # type: ignore[override]
        self.legend_options = options

    def set_xticks(self, ticks: Any, labels: Any = None, **text: Any) -> None:  # type: ignore[override]
        _fix_ticks(self.xaxis, ticks, labels, text)

    def set_yticks(self, ticks: Any, labels: Any = None, **text: Any) -> None:  # type: ignore[override]
        _fix_ticks(self.yaxis, ticks, labels, text)

    @property
    def is_plain(self) -> bool:
        """Whether rulers and a key are all the lettering that it needs."""
        alone = self.figure is not None and self.figure.axes == [self] and not self.get_title()
        linear = self.get_xscale() == self.get_yscale() == "linear" and self.get_aspect() == "auto"
        return alone and linear and self.xaxis.get_label_position() == "bottom"

    def arrange(self, renderer: Renderer) -> list[Ruler | Key]:
        """Fill what the lettering leaves of the figure, and return that lettering, which is still to be drawn."""
        self.xaxis.set_visible(False)
        self.yaxis.set_visible(False)
        width, height = self.figure.bbox.size
        # The number of ticks depends on the room, which depends on their labels.
        self._place(Ruler(self.yaxis).depth + _PAD, Ruler(self.xaxis).depth + _PAD, width - _PAD, height - 3 * _PAD)
        across, up = Ruler(self.xaxis), Ruler(self.yaxis)
        before, after = across.overhangs(width - up.depth - 2 * _PAD)
        box, all_in = self.bbox, self._with_outer_texts(renderer)
        left = _PAD + max(up.depth, before, box.x0 - all_in.x0)
        bottom = _PAD + max(across.depth, box.y0 - all_in.y0)
        right = width - _PAD - max(after, all_in.x1 - box.x1)
        key = Key(self, width - left, self.legend_options)
        top = height - _PAD - max(key.height, all_in.y1 - box.y1)
        self._place(left, bottom, right, top)
        return [across, up, key]

    def _place(self, left: float, bottom: float, right: float, top: float) -> None:
        corners = np.array([(left, bottom), (max(right, left + 1), max(top, bottom + 1))])
        self.set_position(Bbox(corners / self.figure.bbox.size))

    def _with_outer_texts(self, renderer: Renderer) -> Bbox:
        outer = [
            text.get_window_extent(renderer)
            for text in self.texts
            if not isinstance(text, Annotation)
            and not self.bbox.fully_contains(*text.get_transform().transform(text.get_position()))
        ]
        return Bbox.union([self.bbox, *outer])


def _fix_ticks(axis: Axis, ticks: Any, labels: Any, text: dict[str, Any]) -> None:
    """As `set_ticks`, but only the first tick is made. Any others would copy its look."""
    axis.set_major_locator(FixedLocator(list(ticks)))
    if labels is not None:
        axis.set_major_formatter(FixedFormatter([*map(str, labels)]))
        axis.majorTicks[0].label1.set(**text)
