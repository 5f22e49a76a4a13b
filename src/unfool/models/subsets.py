"""Feature-subset search, with a linear or quadratic discriminant on the features that it keeps."""

from collections.abc import Iterator
from dataclasses import dataclass
from math import comb

import numpy as np

from unfool.core.learners import subsets
from unfool.core.learners.subset_scores import SHRINKAGE, Scorer, scorer
from unfool.core.sampling import sampled
from unfool.errors import InputError
from unfool.fitting.basis import standard_frame
from unfool.fitting.estimator import Search, Setting, Shape
from unfool.fitting.fold_data import FoldData
from unfool.fitting.looped import prior_weights, priors_of
from unfool.fitting.parameters import one_of, share, whole
from unfool.fitting.steps import PipedPath
from unfool.fitting.validation import SelfValidating, subject_folds
from unfool.models.quadratic import QDA
from unfool.stored import stored

_POOLING = {"linear": 1.0, "quadratic": 0.1}
_QUICK_WORK, _MOST_WORK = 3e8, 3e11  # in the units of `_work`
_PATIENCE = 3  # features added in vain before a forward search stops


@stored("columns")
@dataclass(frozen=True, eq=False)
class Columns:
    kept: np.ndarray

    def __call__(self, X: np.ndarray) -> np.ndarray:
        return X[:, self.kept]


class SubsetSearch(SelfValidating):
    """Keeps the features on which a discriminant scores best on held-out subjects.

    Parameters
    ----------
    strategy : {"auto", "forward", "backward", "exhaustive"}
        "auto" is exhaustive up to the largest size that is quick, and forward from there, so that it finds features
        that work only together.
    boundary : {"linear", "quadratic"}
        The discriminant.
    min_features, max_features : int
        The sizes that compete.
    charge : float
        What a feature costs, in units of the score.
    max_rows : int
        The search uses a sample of this many rows if there are more.
    priors : {"uniform", "proportional"}
        Whether classes count equally, or by their size.

    Attributes
    ----------
    classes_ : ndarray
        The labels, sorted.
    subset_ : ndarray
        The positions of the features kept.
    """

    def __init__(
        self,
        strategy: str = "auto",
        boundary: str = "linear",
        min_features: int = 1,
        max_features: int = 10,
        charge: float = 0.01,
        max_rows: int = 20_000,
        priors: str = "uniform",
    ) -> None:
        self.strategy = strategy
        self.boundary = boundary
        self.min_features = min_features
        self.max_features = max_features
        self.charge = charge
        self.max_rows = max_rows
        self.priors = priors

    @property
    def subset_(self) -> np.ndarray:
        """The positions of the features kept."""
        return self.rule_.transform.kept  # type: ignore[attr-defined]

    def fit_rule(self, train: FoldData, labelling: np.ndarray, setting: Setting) -> PipedPath:
        pooling = _POOLING[one_of(setting, "boundary", *_POOLING)]
        columns = Columns(_chosen(train, labelling, pooling, setting))
        model = QDA(pooling, SHRINKAGE, max_axes=len(columns.kept), priors=setting["priors"])
        return PipedPath(columns, model.fit_path(train.with_values(columns(train.X)), labelling[None], [{}]).rule())


def _chosen(train: FoldData, labelling: np.ndarray, pooling: float, setting: Setting) -> np.ndarray:
    least = whole(setting, "min_features")
    most = min(whole(setting, "max_features", least), train.n_features)
    if least > most:
        raise InputError(f"min_features is {least}, but there are only {train.n_features} features. Lower it.")
    balanced = prior_weights(train, labelling, setting["priors"])
    rows, weights = sampled(balanced, whole(setting, "max_rows"))
    labels = train.labels(labelling)[rows]
    # Covariances are pooled by the classes' own sizes, as in the final fit.
    weights = weights * train.weights[rows] / balanced[rows]
    X, priors = standard_frame(train).standardise(train.X[rows]), priors_of(train, labelling, setting["priors"])
    score = scorer(X, labels, subject_folds(train, labelling)[rows], weights, priors, pooling)
    strategy = one_of(setting, "strategy", "auto", "forward", "backward", "exhaustive")
    found: list[tuple[float, int, np.ndarray]] = []
    for subset, merit in _steps(score, strategy, (*X.shape, len(priors)), least, most):
        if least <= len(subset) <= most:
            found.append((round(share(setting, "charge") * len(subset) - merit, 10), len(subset), subset))
            if strategy in ("auto", "forward") and len(subset) - min(found)[1] >= _PATIENCE:
                break
    return min(found)[2]


def _steps(score: Scorer, strategy: str, shape: tuple[int, ...], least: int, most: int) -> Iterator[subsets.Step]:
    n = shape[1]
    if strategy == "backward":
        _require_feasible(strategy, sum(size * _work(shape, size) for size in range(least, n + 1)), n)
        yield from subsets.backward(score, n, least)
    elif strategy == "exhaustive":
        _require_feasible(strategy, sum(comb(n, size) * _work(shape, size) for size in range(least, most + 1)), n)
        yield from subsets.exhaustive(score, n, range(least, most + 1))
    else:
        size, spent = 1, 0
        while strategy == "auto" and size < most:
            # Pairs are worth more of a wait than the larger sizes.
            spent += comb(n, size + 1) * _work(shape, size + 1)
            if spent > _QUICK_WORK / (1 if size == 1 else 10):
                break
            size += 1
        for step in subsets.exhaustive(score, n, range(1, size + 1)):
            yield step
        yield from subsets.forward(score, n, step[0], most)


def _work(shape: tuple[int, ...], size: int) -> int:
    """Roughly the operations that score one subset."""
    n_rows, _, n_classes = shape
    return n_classes * (size + 1) * ((n_rows + 200) * (size + 2) // 2 + size**2)


def _require_feasible(strategy: str, work: int, n_features: int) -> None:
    if work > _MOST_WORK:
        raise InputError(
            f"Searching {n_features:,} features with strategy={strategy!r} would take too long. "
            "Use 'auto' or 'forward', or give it fewer features."
        )


def subset_search(shape: Shape) -> Search:
    return Search(SubsetSearch(max_rows=2000), {"boundary": ["linear", "quadratic"]})
