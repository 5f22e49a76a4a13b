"""One look for every plot."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.colors import to_hex

INK, MUTED, FAINT = "#1c2733", "#66727f", "#d9dee4"
HONEST, WRONG = "#1d6a96", "#d1603d"
# Okabe and Ito's colours, which stay apart under colour blindness.
_CLASS_COLOURS = ("#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00", "#8c8c8c", "#332288")


def axes(ax: Axes | None, size: tuple[float, float] = (6.4, 3.6)) -> Axes:
    """`ax`, or new axes in pyplot, without the clutter."""
    if ax is None:
        from matplotlib import pyplot

        ax = pyplot.figure(figsize=size, layout="constrained").add_subplot()
    ax.spines[["top", "right"]].set_visible(False)
    ax.spines[["left", "bottom"]].set_color(MUTED)
    ax.tick_params(color=MUTED, labelcolor=INK, labelsize=9)
    ax.set_axisbelow(True)
    return ax


def plain(text: object, most: int = 28) -> str:
    """A user's text, shortened, and safe from being typeset as mathematics or hidden from a legend."""
    shown = "".join(char if char.isprintable() else " " for char in str(text))
    shown = shown if len(shown) <= most else f"{shown[: most // 2]}…{shown[1 - most // 2 :]}"
    return ("\u200b" if shown.startswith("_") else "") + shown.replace("$", r"\$")


def plains(texts: Iterable[object], most: int = 28) -> list[str]:
    return [plain(text, most) for text in texts]


def class_colours(n: int) -> Sequence[str]:
    if n <= len(_CLASS_COLOURS):
        return _CLASS_COLOURS[:n]
    return [to_hex(colour) for colour in colormaps["turbo"](np.linspace(0.04, 0.96, n))]


def legend(ax: Axes, n_columns: int = 4, **options: Any) -> None:
    """Above the axes, where it covers no data."""
    place: dict[str, Any] = {"loc": "lower left", "bbox_to_anchor": (0, 1), "borderaxespad": 0.2, "columnspacing": 1.2}
    ax.legend(frameon=False, fontsize=9, ncols=n_columns, handletextpad=0.4, **place | options)


def chance_line(ax: Axes, chance: float, vertical: bool = False) -> None:
    (ax.axvline if vertical else ax.axhline)(chance, color=MUTED, linestyle="--", linewidth=1, label="chance")


def lowest_score(scores: Any, of_number: bool) -> float:
    """Where an axis of scores begins. R² has no floor, and a wild one would squeeze the rest."""
    return float(np.clip(np.nanmin(scores) - 0.05, -1, -0.05)) if of_number else 0.0
