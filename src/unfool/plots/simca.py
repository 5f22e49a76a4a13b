"""A SIMCA study in pictures. Dots are calibration rows, and outlined diamonds are new ones."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import FuncFormatter, LogLocator, MaxNLocator, NullFormatter, PercentFormatter

from unfool.core.simca.limits import Limit, Triangle, outlier_level
from unfool.errors import InputError
from unfool.plots.style import HONEST, INK, MUTED, WRONG, axes, class_colours, plain
from unfool.plots.variables import key, profiles, some

if TYPE_CHECKING:
    from unfool.evaluation.simca.results import Batch, SimcaStudy

Points = tuple[np.ndarray, np.ndarray]


def coomans(study: SimcaStudy, ax: Axes | None = None, classes: tuple[Any, Any] | None = None) -> Axes:
    """Distances to two classes, as multiples of their limits, so that the lines are the true boundaries.

    Parameters
    ----------
    study : SimcaStudy
        From `simca_study`.
    ax : Axes, optional
        Where to draw; by default a new figure.
    classes : pair of labels, optional
        By default the first two.
    """
    if len(study.classes) < 2:
        raise InputError("A Coomans plot needs two classes. For one, use distance_leverage.")
    ax, (a, b) = axes(ax, (5, 4.6)), map(study.code, classes or study.classes[:2])
    _scatter(study, ax, lambda batch: (batch.verdicts.reduced_distance[:, a], batch.verdicts.reduced_distance[:, b]))
    for line in (ax.axvline, ax.axhline):
        line(1, color=INK, linewidth=0.9, linestyle="--")
    x, y = (f"Distance to {plain(study.classes[k], 16)} / limit" for k in (a, b))
    return _logarithmic(ax, x, y)


def distance_leverage(study: SimcaStudy, ax: Axes | None = None, of: Any = None) -> Axes:
    """Residual sd against leverage for one class, with its limit and its outlier limit.

    Parameters
    ----------
    study : SimcaStudy
        From `simca_study`.
    ax : Axes, optional
        Where to draw; by default a new figure.
    of : label, optional
        The class; by default the first.
    """
    ax, k = axes(ax, (5, 4.6)), 0 if of is None else study.code(of)
    fit, options = study.fits[k], study.estimator
    n, dimensions = len(fit.rows), len(study.columns) - len(fit.model.subspace)

    def placed(h: np.ndarray, q: np.ndarray) -> Points:
        return 1 / n + h / (n - 1), np.sqrt(q / dimensions)

    def points(batch: Batch) -> Points:
        h, q = fit.model.distances(batch.X)
        if batch is study.calibration:
            own = study.rows(k)[fit.rows]
            h[own], q[own] = fit.h, fit.q
        return placed(h, q)

    x, y = _scatter(study, ax, points)
    named = sorted(study.outliers[study.calibration.own[study.outliers] == k][:6], key=lambda row: -y[row])
    for place, row in enumerate(named):  # In a column, since outliers that masked each other lie together.
        line = {"arrowstyle": "-", "color": INK, "linewidth": 0.4, "alpha": 0.5}
        at, name = (0.03, 0.95 - 0.06 * place), plain(study.calibration.names[row], 16)
        ax.annotate(name, (x[row], y[row]), at, textcoords="axes fraction", size=8, arrowprops=line)
    far, bottom = (n - 1) * 10 * x.max(), min(y.min(), placed(0 * fit.h, fit.q)[1].min())
    for limit, level, style in (
        (fit.model.limit, options.alpha, "--"),
        (fit.fence, outlier_level(options.gamma, n), ":"),
    ):
        along, up = placed(*_boundary(limit, level, far))
        ax.plot(along, np.maximum(up, 0.7 * bottom), style, color=INK, linewidth=0.9)
    return _logarithmic(ax, "Leverage", "Residual standard deviation")


def error_tradeoff(study: SimcaStudy, ax: Axes | None = None) -> Axes:
    """Both error rates against the significance level, over all classes, for the calibration rows.

    Parameters
    ----------
    study : SimcaStudy
        From `simca_study`.
    ax : Axes, optional
        Where to draw; by default a new figure.
    """
    ax, alpha = axes(ax), study.estimator.alpha
    levels = np.geomspace(min(0.002, alpha), max(0.5, alpha), 120)
    members, non_members = study.calibration.error_rates(levels)
    ax.plot(levels, levels, ":", color=MUTED, linewidth=1, label="type I as promised")
    ax.plot(levels, members, color=HONEST, label="type I: members rejected")
    if np.isfinite(non_members).all():
        ax.plot(levels, non_members, color=WRONG, label="type II: non-members accepted")
    p_values = np.concatenate([[], *(batch.verdicts.p_values[batch.non_members] for batch in study.new)])
    if len(p_values):
        ax.plot(levels, np.mean(p_values >= levels[:, None], axis=1), "--", color=WRONG, label="type II, new rows")
    ax.axvline(alpha, color=INK, linewidth=0.8)
    ax.set(xscale="log", xlabel="Significance level", ylabel="Error rate", ylim=(-0.01, None))
    ticks = [tick for tick in (0.002, 0.005, 0.01, 0.02, 0.05, 0.1, 0.2, 0.5) if tick >= levels[0]]
    ax.set_xticks(ticks, [f"{tick:g}" for tick in ticks])
    ax.yaxis.set_major_formatter(PercentFormatter(1, 0))
    key(ax, 4)
    return ax


def modelling_power(study: SimcaStudy, ax: Axes | None = None) -> Axes:
    """How well each class's model describes each variable: 1 is fully, and under 0.3 hardly.

    Parameters
    ----------
    study : SimcaStudy
        From `simca_study`.
    ax : Axes, optional
        Where to draw; by default a new figure.
    """
    ax = axes(ax)
    profiles(ax, study.columns, study.contrasts.modelling_power, study.classes.tolist())
    ax.set_ylabel("Modelling power")
    return ax


def discrimination_power(study: SimcaStudy, ax: Axes | None = None) -> Axes:
    """How well each variable parts two classes, for the closest pairs. Above 3 is well.

    Parameters
    ----------
    study : SimcaStudy
        From `simca_study`.
    ax : Axes, optional
        Where to draw; by default a new figure.
    """
    ax, pairs = axes(ax), closest_pairs(study)
    names = [" / ".join(map(str, study.classes[list(pair)])) for pair in pairs]
    profiles(ax, study.columns, np.array([study.contrasts.discrimination_power[pair] for pair in pairs]), names)
    ax.axhline(3, color=MUTED, linewidth=1, linestyle="--")
    ax.set_ylabel("Discrimination power")
    return ax


def class_scores(study: SimcaStudy, ax: Axes | None = None, of: Any = None) -> Axes:
    """A class's own rows on its first two components; with one component, against their order.

    Parameters
    ----------
    study : SimcaStudy
        From `simca_study`.
    ax : Axes, optional
        Where to draw; by default a new figure.
    of : label, optional
        The class; by default the first.
    """
    ax, k = axes(ax, (4, 3.6)), 0 if of is None else study.code(of)
    rows = study.rows(k)[study.fits[k].rows]
    rows = rows[some(len(rows))]
    scores = study.fits[k].model.subspace.project(study.calibration.X[rows])[0][:, :2]
    titles = ["Row"] * (2 - scores.shape[1]) + [f"Component {a + 1}" for a in range(scores.shape[1])]
    x, y = [rows + 1, rows + 1, *scores.T][-2:]
    ax.plot(x, y, "o", color=class_colours(len(study.classes))[k], markersize=4, markeredgewidth=0)
    ax.set(xlabel=titles[0], ylabel=titles[1])
    ax.locator_params(nbins=4)
    return ax


def class_loadings(study: SimcaStudy, ax: Axes | None = None, of: Any = None) -> Axes:
    """A class's first three components.

    Parameters
    ----------
    study : SimcaStudy
        From `simca_study`.
    ax : Axes, optional
        Where to draw; by default a new figure.
    of : label, optional
        The class; by default the first.
    """
    ax, loadings = axes(ax), study.fits[0 if of is None else study.code(of)].model.subspace.loadings[:3]
    profiles(ax, study.columns, loadings, [f"Component {a + 1}" for a in range(len(loadings))])
    ax.set_ylabel("Loading")
    return ax


def component_choice(study: SimcaStudy, ax: Axes | None = None) -> Axes:
    """Held-out loss against the number of components, for the classes whose number it chose. Dots mark the choice."""
    ax = axes(ax)
    for name, fit, colour in zip(study.classes, study.fits, class_colours(len(study.classes)), strict=True):
        if fit.losses is not None:
            losses, chosen = (fit.losses - fit.losses[0]) / len(study.columns), [len(fit.model.subspace)]
            ax.plot(losses, "-o", color=colour, markevery=chosen, label=plain(name, 16))
    ax.xaxis.set_major_locator(MaxNLocator(integer=True))
    ax.set(xlabel="Components", ylabel="Held-out loss per variable")
    key(ax, len(ax.lines))
    return ax


def contribution(study: SimcaStudy, ax: Axes | None = None, batch: Batch | None = None, row: int = 0) -> Axes:
    """Each variable's share of one row's distance from its own class, or else from the nearest.

    Parameters
    ----------
    study : SimcaStudy
        From `simca_study`.
    ax : Axes, optional
        Where to draw; by default a new figure.
    batch : Batch, optional
        `study.calibration` or one of `study.new`; by default the last of those.
    row : int
        Its position in the batch, from 0.
    """
    ax, parts = axes(ax), study.contributions(batch or study.batches[-1], row)
    profiles(ax, study.columns, parts[None] / (parts.sum() or 1))
    ax.yaxis.set_major_formatter(FuncFormatter(lambda share, _: f"{100 * share:g}%"))
    ax.set_ylabel("Share of the distance")
    return ax


def closest_pairs(study: SimcaStudy, most: int = 6) -> list[tuple[int, int]]:
    """Pairs of class codes, by rising distance between their models."""
    pairs = [(a, b) for a in range(len(study.classes)) for b in range(a + 1, len(study.classes))]
    return sorted(pairs, key=lambda pair: study.contrasts.model_distance[pair])[:most]


def _scatter(study: SimcaStudy, ax: Axes, points: Callable[[Batch], Points]) -> Points:
    """Draw every batch, each row in the colour of its label, and give the calibration rows' places."""
    colours = [*class_colours(len(study.classes)), "white"]  # The last is for rows of no modelled class.
    found = [points(batch) for batch in study.batches]
    for batch, (x, y) in zip(study.batches, found, strict=True):
        shown, is_new = some(len(x), 300), batch is not study.calibration
        shown[[] if is_new else study.outliers[:50]] = True
        for k in np.unique(batch.own):
            rows = shown & (batch.own == k)
            if is_new:
                ax.plot(
                    x[rows], y[rows], "D", color=colours[k], markersize=4.5, markeredgecolor=INK, markeredgewidth=0.7
                )
            else:
                label = plain(study.classes[k], 14)
                ax.plot(
                    x[rows], y[rows], "o", color=colours[k], markersize=4, alpha=0.7, markeredgewidth=0, label=label
                )
    if study.new:
        ax.plot([], [], "D", color="white", markersize=4.5, markeredgecolor=INK, markeredgewidth=0.7, label="new")
    key(ax, len(study.classes))
    return found[0]


def _boundary(limit: Limit, level: float, far: float) -> Points:
    """h and q along the edge of the accepted region. A side without a limit ends at `far`."""
    h, q = limit.corners(level)
    if isinstance(limit, Triangle) and h > 1e-50:
        share = np.append(0, 1 / (1 + np.geomspace(1e3, 1e-4, 80)))
        return h * share, q * (1 - share)
    return (np.array([0, h, h]), np.array([q, q, 0])) if 1e-50 < h < np.inf else (np.array([0, far]), np.array([q, q]))


def _logarithmic(ax: Axes, x: str, y: str) -> Axes:
    ax.set(xscale="log", yscale="log", xlabel=x, ylabel=y)
    for axis in (ax.xaxis, ax.yaxis):
        low, high = axis.get_view_interval()
        axis.set_major_locator(LogLocator(subs=(1, 2, 5) if high < 150 * low else (1,), numticks=8))
        axis.set_major_formatter(FuncFormatter(lambda value, _: f"{value:g}"))
        axis.set_minor_formatter(NullFormatter())
    return ax
