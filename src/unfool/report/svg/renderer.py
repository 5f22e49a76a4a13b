"""matplotlib's SVG renderer, for a page whose text the browser sets."""

from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np
from matplotlib.backends.backend_svg import RendererSVG
from matplotlib.colors import to_hex
from matplotlib.font_manager import FontProperties, findfont, get_font
from matplotlib.ft2font import LoadFlags
from matplotlib.path import Path
from matplotlib.text import Text
from matplotlib.transforms import IdentityTransform

FONTS = ["DejaVu Sans", "Verdana", "Helvetica", "Arial"]  # The first is measured, and the widest.
_ASCENT, _DESCENT, _LINE = 0.76, 0.24, 1.2  # in ems
_ANCHORS = {"left": "start", "center": "middle", "right": "end"}


@dataclass(frozen=True)
class Pen:
    """How a label is written. Sizes are in points."""

    size: float
    colour: str
    bold: bool = False

    @classmethod
    def of(cls, text: Text) -> "Pen":
        return cls(float(text.get_fontsize()), to_hex(text.get_color()), text.get_fontweight() == "bold")

    def width(self, text: str) -> float:
        return self.size * max(_ems(line, self.bold) for line in _lines(text))

    def height(self, text: str) -> float:
        return self.size * (1 + _LINE * text.count("\n"))


class Renderer(RendererSVG):
    """Measures text by adding up its letters, and writes less. `basename` must be unique on the page."""

    _n_markers = 0

    def write(self, text: str, x: float, y: float, pen: Pen, align: str = "left", angle: float = 0) -> None:
        """`text` with the middle of its height at (x, y), and turned about that point."""
        y, lines = self.height - y, _lines(text)
        style = {"font-size": f"{pen.size:g}", "fill": pen.colour, "text-anchor": _ANCHORS[align]}
        style |= {"font-weight": "bold"} if pen.bold else {}
        style |= {"transform": f"rotate({-angle:g} {x:.1f} {y:.1f})"} if angle else {}
        first = y - pen.height(text) / 2 + _ASCENT * pen.size + 0.5
        for number, line in enumerate(lines):
            self.writer.element("text", line, style, x=f"{x:.1f}", y=f"{first + number * _LINE * pen.size:.1f}")

    def dashes(self, starts: np.ndarray, step: tuple[float, float], colour: str) -> None:
        """A thin line of the same `step` from each point."""
        path = "".join(f"M{x:.2f} {self.height - y:.2f}l{step[0]:g} {-step[1]:g}" for x, y in starts)
        self.writer.element("path", attrib={"d": path, "stroke": colour, "stroke-width": "0.8"})

    def get_text_width_height_descent(self, s: str, prop: FontProperties, ismath: Any) -> tuple[float, float, float]:
        if ismath:
            return super().get_text_width_height_descent(s, prop, ismath)
        size = prop.get_size_in_points()
        return size * _ems(s, prop.get_weight() == "bold"), size, size * _DESCENT

    def draw_markers(
        self, gc: Any, marker_path: Path, marker_trans: Any, path: Path, trans: Any, rgbFace: Any = None
    ) -> None:
        """The marker is styled once, not at every point."""
        if len(path) == 1:  # A lone polygon comes this way too, from a point outside the axes.
            super().draw_markers(gc, marker_path, marker_trans, path, trans, rgbFace)
            return
        points, box = trans.transform(path.vertices), gc.get_clip_rectangle()
        points = points[np.isfinite(points).all(axis=1)]
        if box is not None:
            points = points[((points > box.min - 0.5) & (points < box.max + 0.5)).all(axis=1)]
        gc.set_clip_rectangle(None)
        gc.set_clip_path(None)
        self._n_markers += 1
        name = f"dot-{self.basename}-{self._n_markers}"
        self.writer.start("defs")
        self.writer.start("g", id=name)
        origin = Path([(0, self.height)])
        super().draw_markers(gc, marker_path, marker_trans, origin, IdentityTransform(), rgbFace)
        self.writer.end("g")
        self.writer.end("defs")
        for x, y in points.tolist():
            self.writer.element("use", href=f"#{name}", x=f"{x:.1f}", y=f"{self.height - y:.1f}")

    def open_group(self, s: str, gid: str | None = None) -> None:
        """Nothing refers to a group, and their ids would recur in every chart."""

    def close_group(self, s: str) -> None:
        """None was opened."""


def _lines(text: str) -> list[str]:
    return text.replace(r"\$", "$").split("\n")


def _ems(line: str, bold: bool) -> float:
    return sum(_advance(char, bold) for char in line)


@cache
def _advance(char: str, bold: bool) -> float:
    font = get_font(findfont(FontProperties(family=FONTS[:1], weight="bold" if bold else "normal")))
    if not (glyph := font.get_char_index(ord(char))):
        return 1.0  # The browser has fonts for more scripts, most of them square.
    font.set_size(100, 72)
    return font.load_glyph(glyph, LoadFlags.NO_HINTING).linearHoriAdvance / 65536 / 100
