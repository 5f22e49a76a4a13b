"""What latent models see along the spectrum. Each plot takes a result, or a fitted latent classifier."""

from matplotlib.axes import Axes

from unfool.evaluation.latent_weights import LatentWeights, latent_weights
from unfool.evaluation.results import Evaluation
from unfool.models.latent import LatentLDA
from unfool.plots.components import latent_entry
from unfool.plots.style import MUTED, axes
from unfool.plots.variables import profiles

Source = Evaluation | LatentLDA | LatentWeights


def vip(result: Source, ax: Axes | None = None, model: str | None = None) -> Axes:
    """Variable importance in projection. Above the line at 1, a variable has more than its share."""
    ax, weights = axes(ax), _weights(result, model)
    profiles(ax, weights.columns, weights.vip[None])
    ax.axhline(1, color=MUTED, linewidth=1, linestyle="--")
    ax.set_ylabel("VIP")
    return ax


def coefficients(result: Source, ax: Axes | None = None, model: str | None = None) -> Axes:
    """How each variable raises a class's score. Of two classes, one mirrors the other and is left out."""
    ax, weights = axes(ax), _weights(result, model)
    shown = slice(len(weights.classes) == 2, None)
    profiles(ax, weights.columns, weights.coefficients[shown], weights.classes[shown].tolist())
    ax.set_ylabel("Coefficient")
    return ax


def _weights(result: Source, model: str | None) -> LatentWeights:
    if not isinstance(result, Evaluation):
        return result if isinstance(result, LatentWeights) else LatentWeights.of(result)
    return latent_weights(result, latent_entry(result, model))
