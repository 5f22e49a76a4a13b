"""What the latent models look like."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from unfool.audit.record import Record
from unfool.data.labels import in_ranges
from unfool.errors import InputError, listing
from unfool.evaluation.explanations import ErrorCurve, LatentView
from unfool.plots.style import HONEST, INK, WRONG, axes, class_colours, legend, plain


def error_curve(result: Record | ErrorCurve, ax: Axes | None = None, model: str | None = None) -> Axes:
    """Training and validation error against the number of components, with each minimum marked.

    Parameters
    ----------
    result : Result or ErrorCurve
        From `evaluate` or `error_curve`.
    ax : Axes, optional
        Where to draw; by default a new figure.
    model : str, optional
        A latent model's name; by default the best.
    """
    ax = axes(ax)
    if isinstance(result, ErrorCurve):
        curve, measure = result, "Share misclassified"
    else:
        curve, measure = latent_view(result, model).curve, "RMSE" if result.is_number else "Error (1 - score)"
    for name, errors, colour in (
        ("RMSECV" if measure == "RMSE" else "validation", curve.test_error, HONEST),
        ("training", curve.train_error, WRONG),
    ):
        best = (errors / (errors.max() or 1)).round(10).argmin()
        label = f"{name}: {errors[best]:{'.3g' if measure == 'RMSE' else '.2f'}} at {curve.n_components[best]}"
        ax.plot(
            curve.n_components, errors, "-o", color=colour, markevery=[best], label=label, clip_on=measure == "RMSE"
        )
    ax.xaxis.set_major_locator(MaxNLocator(6, integer=True, min_n_ticks=1))
    top = max(0.05 * (measure != "RMSE"), curve.test_error.max(), curve.train_error.max())
    top = min(top, 2 * curve.test_error[0]) if measure == "RMSE" else top
    ax.set(xlabel="Components", ylabel=measure, ylim=(0, 1.08 * top))
    legend(ax, 1)
    return ax


def score_plot(
    result: Record, ax: Axes | None = None, model: str | None = None, components: tuple[int, int] = (1, 2)
) -> Axes:
    """Rows on two components. Those of subjects that the fit never saw are outlined.

    Parameters
    ----------
    result : Result
        From `evaluate`.
    ax : Axes, optional
        Where to draw; by default a new figure.
    model : str, optional
        A latent model's name; by default the best.
    components : pair of int
        Counted from 1.
    """
    ax = axes(ax, (5, 4.4))
    view = latent_view(result, model)
    n_found = len(view.explained)
    # With a single component, classes are spread over the other axis.
    x, y = (view.scores[:, k - 1] if k <= n_found else view.labels for k in components)
    classes, codes = result.design.classes, view.labels
    if result.is_number:
        classes, codes = np.unique(in_ranges(view.labels, 3), return_inverse=True)
    for code, colour in enumerate(class_colours(len(classes))):
        seen, unseen = ((codes == code) & (view.held_out == side) for side in (False, True))
        name = plain(classes[code], 30 if result.is_number else 20)
        ax.plot(x[seen], y[seen], "o", color=colour, markersize=4, alpha=0.55, markeredgewidth=0, label=name)
        ax.plot(x[unseen], y[unseen], "D", color=colour, markersize=5, markeredgecolor=INK, zorder=3)
    ax.plot([], [], "D", color="white", markersize=5, markeredgecolor=INK, label="held out")
    titles = [f"Component {k} ({view.explained[k - 1]:.1%})" if k <= n_found else "Label" for k in components]
    ax.set(xlabel=titles[0], ylabel=titles[1])
    ax.locator_params(nbins=5)
    legend(
        ax, 2 if result.is_number else 3 if len(result.design.classes) < 9 else 4, handlelength=0.8, columnspacing=0.8
    )
    return ax


def latent_view(result: Record, model: str | None) -> LatentView:
    """Of the latent `model`, or by default of the best one."""
    if (model := model or next(iter(result.latent), "")) not in result.latent:
        known = listing(result.latent) or "none"
        raise InputError(f"This plot needs a latent model, such as pls-lda. The result has {known}.")
    return result.latent[model]
