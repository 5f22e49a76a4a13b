"""What latent models see along the spectrum. Each plot takes a result, or a fitted latent classifier."""

from typing import TYPE_CHECKING

from matplotlib.axes import Axes

from unfool.audit.record import Record
from unfool.evaluation.explanations import LatentWeights
from unfool.plots.components import latent_view
from unfool.plots.style import MUTED, axes
from unfool.plots.variables import profiles

if TYPE_CHECKING:
    from unfool.models.latent import LatentLDA


def vip(result: "Record | LatentLDA", ax: Axes | None = None, model: str | None = None) -> Axes:
    """Variable importance in projection. Above the line at 1, a variable has more than its share.

    Parameters
    ----------
    result : Result or estimator
        From `evaluate`, or a fitted latent classifier.
    ax : Axes, optional
        Where to draw; by default a new figure.
    model : str, optional
        A latent model's name; by default the best.
    """
    ax, weights = axes(ax), _weights(result, model)
    profiles(ax, weights.columns, weights.vip[None])
    ax.axhline(1, color=MUTED, linewidth=1, linestyle="--")
    ax.set_ylabel("VIP")
    return ax


def coefficients(result: "Record | LatentLDA", ax: Axes | None = None, model: str | None = None) -> Axes:
    """How each variable raises a class's score. Of two classes, one mirrors the other and is left out.

    Parameters
    ----------
    result : Result or estimator
        From `evaluate`, or a fitted latent classifier.
    ax : Axes, optional
        Where to draw; by default a new figure.
    model : str, optional
        A latent model's name; by default the best.
    """
    ax, weights = axes(ax), _weights(result, model)
    shown = slice(len(weights.classes) == 2, None)
    profiles(ax, weights.columns, weights.coefficients[shown], weights.classes[shown].tolist())
    ax.set_ylabel("Coefficient")
    return ax


def _weights(result: "Record | LatentLDA", model: str | None) -> LatentWeights:
    return latent_view(result, model).weights if isinstance(result, Record) else LatentWeights.of(result)
