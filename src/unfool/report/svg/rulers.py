"""An axis's ticks, their labels and its title, written without an artist for each."""

from math import cos, radians, sin

import numpy as np
from matplotlib.axis import Axis
from matplotlib.colors import to_hex

from unfool.report.svg.renderer import Pen, Renderer

_GAP = 4.0  # points


class Ruler:
    """Of a linear axis at the left or the bottom, as its locator and its formatter have it."""

    def __init__(self, axis: Axis) -> None:
        self.axis, self.upright = axis, axis is axis.axes.yaxis
        places, formatter = axis.get_majorticklocs(), axis.get_major_formatter()
        low, high = sorted(axis.get_view_interval())
        texts, slack = formatter.format_ticks(list(places)), 1e-9 * (high - low)
        # A tick that the plot has not touched does not exist yet, and would look like the first.
        pens = [Pen.of(tick.label1) for tick in axis.majorTicks]
        shown = np.flatnonzero((places >= low - slack) & (places <= high + slack))
        self.shares = (places[shown] - axis.get_view_interval()[0]) / np.diff(axis.get_view_interval())
        self.labels = [(texts[k], pens[k if k < len(pens) else 0]) for k in shown]
        self.first = axis.majorTicks[0]
        self.length, self.angle = self.first.get_tick_padding(), self.first.label1.get_rotation()
        factor = formatter.get_offset()
        self.title = f"{axis.get_label_text()} (\N{MULTIPLICATION SIGN} {factor})" if factor else axis.get_label_text()
        self.pen = Pen.of(axis.label)

    @property
    def depth(self) -> float:
        """How far it all reaches out from the axes."""
        return self._labels_depth + (1.5 * _GAP + self.pen.height(self.title) if self.title else 0)

    @property
    def _labels_depth(self) -> float:
        turn = radians(90 - self.angle if self.upright else self.angle)
        depths = [pen.width(text) * sin(turn) + pen.height(text) * cos(turn) for text, pen in self.labels]
        return self.length + _GAP + max(depths) if depths else 0

    def overhangs(self, width: float) -> tuple[float, float]:
        """How far the labels under axes of this `width` stick out to the left and to the right."""
        left = right = 0.0
        for share, (text, pen) in zip(self.shares, self.labels, strict=True):
            back, on = (pen.width(text) * cos(radians(self.angle)), 0) if self.angle else (pen.width(text) / 2,) * 2
            left, right = max(left, back - share * width), max(right, on - (1 - share) * width)
        return left, right

    def draw(self, renderer: Renderer) -> None:
        box, out = self.axis.axes.bbox, self.length + _GAP
        along, outwards = np.array([(0, box.height), (-1, 0)] if self.upright else [(box.width, 0), (0, -1)])
        points = box.min + np.outer(self.shares, along)
        if self.length:
            renderer.dashes(points, tuple(self.length * outwards), to_hex(self.first.tick1line.get_color()))
        for (x, y), (text, pen) in zip(points + out * outwards, self.labels, strict=True):
            if self.upright:
                renderer.write(text, x, y, pen, "right")
            else:
                y -= pen.height(text) / 2 * cos(radians(self.angle))
                renderer.write(text, x, y, pen, "right" if self.angle else "center", self.angle)
        if self.title:
            middle = box.min + along / 2 + (self.depth - self.pen.height(self.title) / 2) * outwards
            half = (along > 0) * (self.pen.width(self.title) / 2 + 1)  # It may be longer than the axis.
            x, y = middle.clip(half, (renderer.width, renderer.height) - half)
            renderer.write(self.title, x, y, self.pen, "center", 90 * self.upright)
