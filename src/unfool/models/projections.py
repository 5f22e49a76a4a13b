"""PCR, PLS and CPPLS projections, as scikit-learn transformers."""

import warnings
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassNamePrefixFeaturesOutMixin, TransformerMixin
from sklearn.utils.multiclass import type_of_target
from sklearn.utils.validation import check_array, check_is_fitted, validate_data

from unfool.core.linear.cppls import CPPLSComponents, cppls
from unfool.core.linear.latent import Components, partial_least_squares, principal_components
from unfool.data.frames import check_column_order
from unfool.errors import InputError
from unfool.fitting.basis import Frame, principal_basis, standard_frame
from unfool.fitting.estimator import plain_fold_data
from unfool.fitting.fold_data import FoldData


class Projection(ClassNamePrefixFeaturesOutMixin, TransformerMixin, BaseEstimator):
    """Scores on latent variables. `PLS` describes the parameters and the fitted attributes."""

    def __init__(self, n_components: int = 2, scale: bool = True) -> None:
        self.n_components = n_components
        self.scale = scale

    def fit(self, X: Any, y: Any = None, sample_weight: Any = None) -> Self:
        return self._fit_responses(X, y, sample_weight)

    def transform(self, X: Any) -> np.ndarray:
        check_is_fitted(self)
        check_column_order(self, X, reset=False)
        return self.project(validate_data(self, X, reset=False, dtype=np.float64))

    def project(self, X: np.ndarray) -> np.ndarray:
        """`transform`, for rows that need no checking."""
        return (X - self.mean_) @ (self.components_ * self.inverse_scale_).T

    def extract(self, train: FoldData, responses: np.ndarray, n_components: int) -> tuple[Frame, Components]:
        """Components for (labelling, response, cell) responses, in the coordinates of the frame."""
        raise NotImplementedError

    @property
    def vip_(self) -> np.ndarray:
        """Each variable's importance in the projection (Chong & Jun 2005, Chemom. Intell. Lab. Syst. 78:103).

        It is the root mean square of its weights, each component counting by the responses' variance that it
        explains. The squares average 1, so above 1 is more than a fair share.
        """
        lengths = np.sum(self.x_loadings_**2, axis=1)
        shares = np.sum(self.y_loadings_**2, axis=1) * self.explained_variance_ratio_ / np.where(lengths, lengths, 1)
        return np.sqrt(len(self.mean_) * shares @ self.weights_**2 / (shares.sum() or 1))

    def _covariances(self, train: FoldData, responses: np.ndarray, frame: Frame) -> np.ndarray:
        """Y'X in the coordinates of a frame that `extract` gave."""
        if frame.rotation is None:
            return responses @ train.cell_sums(frame.standardise(train.X))
        return principal_basis(train, self.scale).covariances(train, responses)

    def _fit_responses(self, X: Any, y: Any, sample_weight: Any, **extras: Any) -> Self:
        check_column_order(self, X, reset=True)
        if y is None and not self.__sklearn_tags__().target_tags.required:
            X = validate_data(self, X, dtype=np.float64, order="C")
            y = np.zeros(len(X))
        else:
            X, y = validate_data(self, X, y, dtype=np.float64, order="C", multi_output=True)
        if y.ndim == 2 or (y.dtype.kind == "f" and type_of_target(y) == "continuous"):
            cell, responses = np.arange(len(X)), y.reshape(len(X), -1).T.astype(float)
        else:
            classes, cell = np.unique(y, return_inverse=True)
            responses = np.eye(len(classes))
        train = plain_fold_data(X, cell, np.arange(len(responses)), sample_weight)
        responses = responses[None, :, train.cells]
        self._describe(train, responses[0], *self.extract(train, responses, self._most(train), **extras))
        return self._warned()

    def _warned(self) -> Self:
        if self.n_components_ < self.n_components:
            message = f"The data support only {self.n_components_} of {self.n_components} components."
            warnings.warn(message, stacklevel=4)
        return self

    def _most(self, train: FoldData, counts: list[int] | None = None) -> int:
        """The largest component count asked for, capped by what the rows can give."""
        counts = counts or [self.n_components]
        if not all(isinstance(count, int | np.integer) and count > 0 for count in counts):
            raise InputError(f"n_components must be a whole number above 0, not {min(counts)!r}.")
        return min(max(counts), train.n_features, len(train))

    def _describe(self, train: FoldData, responses: np.ndarray, frame: Frame, found: Components) -> None:
        self.n_components_ = self._n_features_out = n = max(1, int(np.sum(found.norms[0] > 0)))
        norms = np.where(found.norms[0, :n, None] > 0, found.norms[0, :n, None], 1)
        components = frame.in_features(found.directions[0, :n]) * norms
        signs = np.sign(np.take_along_axis(components, np.abs(components).argmax(axis=1)[:, None], axis=1))
        self.mean_, self.inverse_scale_ = frame.mean, frame.inverse_scale
        self.components_ = components * signs
        self.weights_ = frame.in_features(found.weights[0, :n]) * signs
        standard = frame.standardise(train.X)
        regressors = self.components_ @ standard.T * train.weights / norms**2
        self.x_loadings_ = regressors @ standard
        self.y_loadings_ = regressors @ _centred(responses, train).T[train.cell]
        total = np.einsum("i,ij,ij", train.weights, standard, standard)
        self.explained_variance_ratio_ = np.sum((self.x_loadings_ * norms) ** 2, axis=1) / (total or 1)
        if isinstance(found, CPPLSComponents):
            self.powers_, self.canonical_correlations_ = found.powers[0, :n], found.correlations[0, :n] ** 0.5


class PCR(Projection):
    """Principal components. The responses are optional, and play no part in the scores.

    Parameters
    ----------
    n_components : int
        The number of scores.
    scale : bool
        Whether to autoscale the features. They are centred either way.

    Attributes
    ----------
    components_, weights_, x_loadings_, y_loadings_, explained_variance_ratio_, n_components_
        As for `PLS`.
    """

    def extract(self, train: FoldData, responses: np.ndarray, n_components: int) -> tuple[Frame, Components]:
        basis = principal_basis(train, self.scale)
        return basis.frame, principal_components(basis.energy, n_components)


class PLS(Projection):
    """Partial least squares (PLS2): the scores that covary most with the responses. Equals NIPALS.

    In `fit`, `y` holds class labels, or numeric responses if it is continuous or has several columns.

    Parameters
    ----------
    n_components : int
        The number of scores.
    scale : bool
        Whether to autoscale the features. They are centred either way.

    Attributes
    ----------
    components_, weights_, x_loadings_ : ndarray of shape (components, features)
        R, which gives the scores, W and P, in the standardised features. A component's largest entry in R is positive.
    y_loadings_ : ndarray of shape (components, responses)
        Q.
    explained_variance_ratio_ : ndarray of shape (components,)
        Shares of the standardised features' variance.
    n_components_ : int
        Below `n_components` if the data's rank ran out.

    Examples
    --------
    >>> X = [[0, 1, 2], [1, 0, 2], [4, 5, 1], [5, 3, 0]]
    >>> unfool.models.PLS(2).fit_transform(X, ["a", "a", "b", "b"]).shape
    (4, 2)
    """

    def extract(self, train: FoldData, responses: np.ndarray, n_components: int) -> tuple[Frame, Components]:
        basis = principal_basis(train, self.scale)
        return basis.frame, partial_least_squares(basis.energy, basis.covariances(train, responses), n_components)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = True
        return tags


class CPPLS(PLS):
    """Canonical powered PLS: each score is the mix of PLS candidates most correlated with the responses.

    Parameters
    ----------
    n_components : int
        The number of scores.
    scale : bool
        Whether to autoscale the features. They are centred either way.
    power : float, (float, float) or list of ranges
        From 0 (favour variables of large variance) to 1 (of large correlation), a range `(low, high)` to search for
        each component, or a list of ranges.
    truncate : bool
        Drop weak variables instead of raising them to a power.

    Attributes
    ----------
    components_, weights_, x_loadings_, y_loadings_, explained_variance_ratio_, n_components_
        As for `PLS`.
    powers_, canonical_correlations_ : ndarray of shape (components,)
        Set if `power` is not 0.5, or `fit` is given `extra` or `emphasis`.
    """

    def __init__(self, n_components: int = 2, scale: bool = True, power: Any = 0.5, truncate: bool = False) -> None:
        super().__init__(n_components, scale)
        self.power = power
        self.truncate = truncate

    def fit(self, X: Any, y: Any = None, sample_weight: Any = None, extra: Any = None, emphasis: Any = None) -> Self:
        """`extra` (rows, k) holds further responses that guide training only.

        `emphasis` is the `weights` of R's `cppls`: it steers the choice of directions, but unlike
        `sample_weight` a value of 2 is not the same as a repeated row.
        """
        return self._fit_responses(X, y, sample_weight, extra=extra, emphasis=emphasis)

    def extract(
        self,
        train: FoldData,
        responses: np.ndarray,
        n_components: int,
        extra: Any = None,
        emphasis: Any = None,
    ) -> tuple[Frame, Components]:
        centred = _centred(responses, train)
        ranges = self._ranges()
        if ranges == [(0.5, 0.5)] and extra is None and emphasis is None:
            basis = principal_basis(train, self.scale)
            white = basis.covariances(train, _whitened(centred, train.cell_weights))
            return basis.frame, partial_least_squares(basis.energy, white, n_components, canonical=True)

        frame, root = standard_frame(train, self.scale), np.sqrt(train.weights)[:, None]
        extra = np.empty((len(train), 0)) if extra is None else _per_row(extra, "extra", train)
        extra = extra - np.average(extra, axis=0, weights=train.weights) if extra.size else extra
        if emphasis is not None:
            emphasis = _per_row(emphasis, "emphasis", train)[:, 0]
            frame = Frame(np.average(train.X, axis=0, weights=emphasis * train.weights), frame.inverse_scale)
        X = frame.standardise(train.X) * root
        options = (responses.shape[1], n_components, ranges, self.truncate, emphasis)
        fits = [cppls(X, np.hstack([Y.T[train.cell], extra]) * root, *options) for Y in centred]
        return frame, CPPLSComponents(*map(np.concatenate, zip(*(vars(fit).values() for fit in fits), strict=True)))

    def _ranges(self) -> list[tuple[float, float]]:
        power = np.asarray(self.power, dtype=float)
        ranges = np.atleast_2d(power if power.ndim else [power, power])
        if ranges.shape[1:] != (2,) or not all(0 <= low <= high <= 1 for low, high in ranges):
            raise InputError(f"power must be a number or (low, high) ranges within 0 to 1, not {self.power!r}.")
        return [(low, high) for low, high in ranges.tolist()]


def _centred(responses: np.ndarray, train: FoldData) -> np.ndarray:
    return responses - (responses @ train.cell_weights)[..., None] / train.cell_weights.sum()


def _whitened(centred: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Uncorrelated responses of unit length. Redundant ones, as indicators always have, become 0."""
    scatter = (centred * weights) @ centred.mT
    lengths = np.sqrt(np.diagonal(scatter, axis1=1, axis2=2))[..., None]
    lengths = np.where(lengths > 0, lengths, 1)
    sizes, axes = np.linalg.eigh(scatter / lengths / lengths.mT)
    factors = np.divide(1, np.sqrt(np.abs(sizes)), out=np.zeros_like(sizes), where=sizes > 1e-10)
    return (axes * factors[:, None] / lengths).mT @ centred


def _per_row(values: Any, name: str, train: FoldData) -> np.ndarray:
    values = check_array(values, ensure_2d=False, dtype=np.float64, input_name=name)
    if len(values) != len(train):
        raise InputError(f"{name} has {len(values)} rows, but {len(train)} rows have weight. Give one for each.")
    return values.reshape(len(train), -1)
