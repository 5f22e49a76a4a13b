"""A Bayesian neural network that sets its own weight decay and tempers its outputs."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from unfool.core.learners import networks
from unfool.core.linear.moments import with_ones
from unfool.errors import InputError
from unfool.fitting.estimator import Search, Setting, Shape
from unfool.fitting.fold_data import FoldData, Rows
from unfool.fitting.looped import LoopedClassifier, among_all, weighted_targets
from unfool.fitting.parameters import whole
from unfool.fitting.path import Path
from unfool.fitting.pieces import piecewise
from unfool.fitting.reduction import reduced
from unfool.fitting.steps import PipedPath
from unfool.stored import stored

_MOST_WEIGHTS = 4000


@stored("network")
@dataclass(frozen=True, eq=False)
class NetworkRule(Path):
    """Weights as `core.learners.networks` lays them out."""

    present: np.ndarray  # (class,); `output` holds only these classes
    hidden: np.ndarray
    output: np.ndarray
    covariance: np.ndarray

    def scores(self, test: Rows) -> np.ndarray:
        def moderated(rows: Rows) -> np.ndarray:
            inputs = with_ones(rows.X)
            return networks.moderated(*networks.output_moments(self.hidden, self.output, self.covariance, inputs))

        return among_all(piecewise(moderated, test, (sum(self.hidden.shape) + len(self.output)) ** 2), self.present)


class EvidenceMLP(LoopedClassifier):
    """One layer of tanh units, in MacKay's evidence framework.

    The weight decay is re-estimated from the data, and outputs are moderated by the uncertainty of the weights.

    Parameters
    ----------
    n_hidden : int
        The number of units.
    n_starts : int
        Of so many runs, that with the highest evidence is kept.
    scale : bool
        Whether to autoscale the features. They are centred either way.
    max_axes : int
        More features than this are reduced to so many axes.
    max_rows : int
        More rows than this are sampled.
    priors : {"uniform", "proportional"}
        Whether classes count equally, or by their size.
    random_state : int or None
        The seed.

    Attributes
    ----------
    classes_ : ndarray
        The labels, sorted.
    alpha_, gamma_, log_evidence_ : float
        The decay, the number of well-determined weights, and the log evidence.
    alpha_at_limit_ : bool
        If so, the evidence is unreliable; at the upper limit the network found nothing to learn.
    """

    def __init__(
        self,
        n_hidden: int = 8,
        n_starts: int = 2,
        scale: bool = True,
        max_axes: int = 50,
        max_rows: int = 10_000,
        priors: str = "uniform",
        random_state: int | None = 0,
    ) -> None:
        self.n_hidden = n_hidden
        self.n_starts = n_starts
        self.scale = scale
        self.max_axes = max_axes
        self.max_rows = max_rows
        self.priors = priors
        self.random_state = random_state

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        train, (labelling,) = self._training(X, y, sample_weight)
        self.rule_, best = _trained(train, labelling, self.get_params())
        self.alpha_, self.gamma_, self.log_evidence_ = best.alpha, best.gamma, best.log_evidence
        self.alpha_at_limit_ = best.alpha in networks.ALPHA_RANGE
        return self

    def fit_rule(self, train: FoldData, labelling: np.ndarray, setting: Setting) -> PipedPath:
        return _trained(train, labelling, setting)[0]


def _trained(train: FoldData, labelling: np.ndarray, setting: Setting) -> tuple[Any, networks.Fit]:
    reduction, X = reduced(train, labelling, setting["scale"], whole(setting, "max_axes"))
    rows, present, targets = weighted_targets(train, labelling, setting["priors"], whole(setting, "max_rows"))
    n_hidden = whole(setting, "n_hidden")
    if (n_weights := n_hidden * (1 + X.shape[1]) + len(targets) * (1 + n_hidden)) > _MOST_WEIGHTS:
        raise InputError(
            f"This network would have {n_weights:,} weights, and the evidence is too slow to compute beyond "
            f"{_MOST_WEIGHTS:,}. Lower n_hidden or max_axes, or choose another model."
        )
    problem = networks.Problem(with_ones(X[rows]), targets, n_hidden)
    rng = np.random.default_rng(setting["random_state"])
    fits = (networks.fit(problem, rng) for _ in range(whole(setting, "n_starts")))
    best = max(fits, key=lambda fit: fit.log_evidence)
    return PipedPath(reduction, NetworkRule(present, best.hidden, best.output, best.covariance)), best


def network_search(shape: Shape) -> Search:
    model = EvidenceMLP(n_starts=1, max_axes=20, max_rows=2000)
    sizes = range(1, 21) if shape.n_rows <= 1000 and shape.n_classes <= 15 else (1, 2, 3, 5, 8, 13, 20)
    return Search(model, {"n_hidden": [n for n in sizes if n == 1 or n * shape.n_classes <= 1000]})
