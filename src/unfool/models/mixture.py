"""One variational Gaussian mixture per class, compared by Student-t predictive density."""

from dataclasses import dataclass

import numpy as np

from unfool.core.learners import mixtures
from unfool.core.linear.gaussians import class_moments, mahalanobis, regularised, whitening
from unfool.core.sampling import sampled
from unfool.fitting.estimator import Search, Setting, Shape
from unfool.fitting.fold_data import FoldData, Rows
from unfool.fitting.looped import LoopedClassifier, among_all, priors_of
from unfool.fitting.parameters import one_of, positive, share, whole
from unfool.fitting.path import Path
from unfool.fitting.pieces import piecewise
from unfool.fitting.reduction import Reduction, reduced
from unfool.fitting.steps import PipedPath
from unfool.stored import stored


@stored("mixture")
@dataclass(frozen=True, eq=False)
class MixtureRule(Path):
    """A class's prior times its density is the sum of exp(offset) (1 + |whiten (x - mean)|²)^-power."""

    present: np.ndarray  # (class,); the other arrays hold only these classes
    means: np.ndarray  # (class, component, axis)
    whiten: np.ndarray  # (class, component, axis, axis)
    power: np.ndarray  # (class, component)
    offset: np.ndarray  # (class, component)

    def scores(self, test: Rows) -> np.ndarray:
        distances = piecewise(lambda rows: mahalanobis(rows.X, self.means, self.whiten), test, self.means.size)
        return among_all(np.logaddexp.reduce(self.offset - self.power * np.log1p(distances), axis=-1), self.present)


class MixtureClassifier(LoopedClassifier):
    """A variational Gaussian mixture for each class.

    Parameters
    ----------
    n_components : int
        The most Gaussians in a class; those not needed return to the prior.
    mixing : {"finite", "stick-breaking"}
        Dirichlet weights, or a truncated Dirichlet process.
    concentration : float, optional
        Of the weights' prior; by default 1 / n_components.
    prior_rows, shrinkage : float
        A component's covariance is expected to be the pooled within-class one, moved by `shrinkage` towards a sphere,
        and that belief counts as `prior_rows` rows. It keeps a class with about as many rows as features from
        collapsing.
    n_starts : int
        Of so many runs from k-means, the one with the highest lower bound is kept.
    scale : bool
        Whether to autoscale the features. They are centred either way.
    max_axes : int
        More features than this are reduced to so many axes.
    max_rows : int
        A class with more rows than this is sampled.
    priors : {"uniform", "proportional"}
        Whether classes count equally, or by their size.
    random_state : int or None
        The seed.

    Attributes
    ----------
    classes_ : ndarray
        The labels, sorted.
    """

    def __init__(
        self,
        n_components: int = 3,
        mixing: str = "finite",
        concentration: float | None = None,
        prior_rows: float = 5.0,
        shrinkage: float = 0.1,
        n_starts: int = 2,
        scale: bool = True,
        max_axes: int = 40,
        max_rows: int = 5000,
        priors: str = "uniform",
        random_state: int | None = 0,
    ) -> None:
        self.n_components = n_components
        self.mixing = mixing
        self.concentration = concentration
        self.prior_rows = prior_rows
        self.shrinkage = shrinkage
        self.n_starts = n_starts
        self.scale = scale
        self.max_axes = max_axes
        self.max_rows = max_rows
        self.priors = priors
        self.random_state = random_state

    def fit_rule(self, train: FoldData, labelling: np.ndarray, setting: Setting) -> PipedPath:
        reduction, X = reduced(train, labelling, setting["scale"], whole(setting, "max_axes"))
        labels = train.labels(labelling)
        sizes, centres, covariances = class_moments(X, labels, train.weights)
        sphering = whitening(regularised(sizes, covariances, 1, share(setting, "shrinkage"))[0])[0].T
        sets, weights = [], []
        for label, centre in zip(np.unique(labels), centres, strict=True):
            rows = np.flatnonzero(labels == label)
            chosen, chosen_weights = sampled(train.weights[rows], whole(setting, "max_rows"))
            sets.append((X[rows[chosen]] - centre) @ sphering)
            weights.append(chosen_weights)
        posterior = _best_posterior(sets, weights, setting)
        whiten, power, offset = posterior.predictive()
        priors = priors_of(train, labelling, setting["priors"])
        means, offset = posterior.means + (centres @ sphering)[:, None], offset + np.log(priors[priors > 0, None])
        rule = MixtureRule(priors > 0, means, whiten, power, offset)
        return PipedPath(Reduction(reduction.mean, reduction.matrix @ sphering), rule)


def _best_posterior(sets: list[np.ndarray], weights: list[np.ndarray], setting: Setting) -> mixtures.Posterior:
    n_components, n_starts = whole(setting, "n_components"), whole(setting, "n_starts")
    prior = mixtures.Prior(
        positive(setting, "prior_rows"),
        1 / n_components if setting["concentration"] is None else positive(setting, "concentration"),
        one_of(setting, "mixing", "finite", "stick-breaking") == "stick-breaking",
    )
    runs = []
    # Every class gets the same draws, so that their names and order play no part.
    for draws in np.random.default_rng(setting["random_state"]).random((n_starts, n_components)):
        starts = [mixtures.clustered(X, w, draws) for X, w in zip(sets, weights, strict=True)]
        runs.append(mixtures.fit(sets, weights, starts, prior))
    products, bounds = map(np.array, zip(*runs, strict=True))
    return mixtures.Posterior.of(products[bounds.argmax(axis=0), np.arange(len(sets))], prior)


def mixture_search(shape: Shape) -> Search:
    shapes = [(1, "finite"), (3, "finite"), (6, "stick-breaking")]
    beliefs = [(100.0, 0.2), (10.0, 0.2), (10.0, 1e-5), (1.0, 0.2)]
    settings = [
        {"n_components": n, "mixing": mixing, "prior_rows": rows, "shrinkage": shrinkage}
        for n, mixing in shapes
        for rows, shrinkage in beliefs
    ]
    model = MixtureClassifier(n_starts=1, max_axes=24, max_rows=max(200, 3000 // shape.n_classes))
    return Search(model, settings)
