"""Methods across data sets."""

import numpy as np
from matplotlib.axes import Axes

from unfool.comparison.ranking import Comparison
from unfool.plots.style import FAINT, HONEST, INK, MUTED, WRONG, axes, plain


def method_scatter(
    comparison: Comparison, first: str | None = None, second: str | None = None, ax: Axes | None = None
) -> Axes:
    """Two methods' scores: a point per data set, either side of the diagonal.

    Parameters
    ----------
    comparison : Comparison
        From `compare`.
    first, second : str, optional
        The methods; by default the best ranked.
    ax : Axes, optional
        Where to draw; by default a new figure.
    """
    first, second = comparison.pair(first, second)
    x, y, gain = comparison.scores[second], comparison.scores[first], comparison.gain(first, second)
    low, high = min(x.min(), y.min()), max(x.max(), y.max())
    margin = 0.11 * (high - low or abs(high) or 1)
    ends = (low - margin, high + margin)
    ax = axes(ax, (4.2, 4.2))
    ax.plot(ends, ends, color=MUTED, linewidth=1)
    _points(ax, x, y, gain)
    # Higher scores of `first` lie above the diagonal, whether or not higher is better.
    sides = [(first, np.sum(gain > 0), HONEST), (second, np.sum(gain < 0), WRONG)]
    for corner, (name, wins, colour) in zip(
        ((0, 1), (1, 0)), sides[:: -1 if comparison.lower_is_better else 1], strict=True
    ):
        _corner(ax, *corner, f"{plain(name, 18)} wins {wins}", colour)
    ax.set(xlim=ends, ylim=ends, xlabel=plain(second), ylabel=plain(first), aspect="equal")
    return ax


def gain_plot(
    comparison: Comparison, first: str | None = None, second: str | None = None, ax: Axes | None = None
) -> Axes:
    """The gain of `first` over `second` that training scores promised, against the gain that came.

    Parameters
    ----------
    comparison : Comparison
        From `compare`, with `train_scores`.
    first, second : str, optional
        The methods; by default the best ranked.
    ax : Axes, optional
        Where to draw; by default a new figure.
    """
    first, second = comparison.pair(first, second)
    expected, actual = comparison.expected_gain(first, second), comparison.gain(first, second)
    reach = 1.3 * (np.nanmax(np.abs([expected, actual])) or 1)
    ax = axes(ax, (4.2, 4.2))
    for side in (-reach, reach):
        ax.fill_between([0, side], 0, side, color=FAINT, alpha=0.45, linewidth=0)
    _points(ax, expected, actual, np.sign(expected) * np.sign(actual))
    quadrants = {(1, 1): "foreseen gain", (0, 0): "foreseen loss", (1, 0): "false hope", (0, 1): "missed gain"}
    for (right, top), name in quadrants.items():
        inside = (np.sign(expected) == 2 * right - 1) & (np.sign(actual) == 2 * top - 1)
        _corner(ax, right, top, f"{name}: {inside.sum()}", HONEST if right == top else WRONG)
    ax.set(xlim=(-reach, reach), ylim=(-reach, reach), xlabel="expected gain", ylabel="actual gain", aspect="equal")
    ax.set_title(f"{plain(first, 16)} over {plain(second, 16)}", fontsize=10)
    return ax


def critical_difference(comparison: Comparison, ax: Axes | None = None) -> Axes:
    """Mean ranks, with a bar across each run of methods that the corrected tests cannot tell apart.

    Parameters
    ----------
    comparison : Comparison
        From `compare`.
    ax : Axes, optional
        Where to draw; by default a new figure.
    """
    ranks, n = comparison.ranks, len(comparison.ranks)
    ax = axes(ax, (8, diagram_height(comparison)))
    for row, clique in enumerate(comparison.cliques):
        ends = ranks[clique[0]] - 0.008 * n, ranks[clique[-1]] + 0.008 * n
        ax.plot(ends, [0.7 + 0.5 * row] * 2, color=HONEST, linewidth=4, zorder=3)
    top = 1.2 + 0.5 * len(comparison.cliques)
    for place, (name, rank) in enumerate(ranks.items()):
        left = place < n / 2
        edge, depth = (1 - 0.03 * n, top + place) if left else (1.03 * n, top + n - 1 - place)
        ax.plot([rank, rank, edge], [0, depth, depth], color=INK, linewidth=0.9)
        label, side = f"{plain(name, 22)} ({rank:.2f})", "right" if left else "left"
        ax.annotate(label, (edge, depth), (-4 if left else 4, 0), textcoords="offset points", ha=side, va="center")
    ax.spines[["left", "bottom"]].set_visible(False)
    ax.spines["top"].set(visible=True, bounds=(1, n), color=MUTED)
    ax.xaxis.set(ticks_position="top", label_position="top")
    room = 0.5 * (n - 1) + 0.05 * n
    ax.set(xlim=(1 - room, n + room), ylim=(top + (n + 1) // 2 - 0.4, 0), yticks=[], xlabel="mean rank (1 is best)")
    ax.set_xticks(range(1, n + 1, 1 + n // 20))
    return ax


def diagram_height(comparison: Comparison) -> float:
    """The inches that `critical_difference` needs."""
    return 1.1 + 0.14 * (len(comparison.ranks) + len(comparison.cliques))


def _points(ax: Axes, x: np.ndarray, y: np.ndarray, sign: np.ndarray) -> None:
    ax.scatter(
        x, y, s=16, c=np.select([sign > 0, sign < 0], [HONEST, WRONG], MUTED), alpha=0.75, linewidths=0, zorder=3
    )
    ax.locator_params(nbins=5)


def _corner(ax: Axes, right: int, top: int, text: str, colour: str) -> None:
    place = 0.98 if right else 0.02, 0.98 if top else 0.02
    across, down = "right" if right else "left", "top" if top else "bottom"
    ax.text(*place, text, transform=ax.transAxes, ha=across, va=down, color=colour, fontsize=8.5)
