"""The principal axes of one fold's training rows, in which every linear model is cheap."""

from dataclasses import dataclass, replace

import numpy as np

from unfool.core.linear.latent import krylov
from unfool.core.linear.moments import inverse_scale, principal
from unfool.fitting.fold_data import FoldData, Rows

_MANY_CELLS = 500  # beyond which it is cheaper to add them up first, and rotate afterwards


@dataclass(frozen=True, eq=False)
class Frame:
    """Coordinates for rows: centre, scale, take products with `support` if any, then rotate if asked."""

    mean: np.ndarray
    inverse_scale: np.ndarray
    support: np.ndarray | None = None  # (training rows, features), where features outnumber rows
    rotation: np.ndarray | None = None

    def standardise(self, X: np.ndarray) -> np.ndarray:
        standard = X - self.mean
        standard *= self.inverse_scale
        return standard

    def along(self, directions: np.ndarray, rows: Rows) -> np.ndarray:
        """The rows' positions along (..., axis) directions: (..., row)."""
        flat = directions.reshape(-1, directions.shape[-1])
        rotation = [] if self.rotation is None else [self.rotation.T]
        if self.support is None:
            # Scaling the small matrix saves a pass over the rows.
            *first, last = flat, *rotation
            factors = [*first, last * self.inverse_scale, rows.once(self, lambda: rows.X - self.mean).T]
        else:
            factors = [flat, *rotation, rows.once(self, lambda: self.support @ self.standardise(rows.X).T)]
        positions = np.linalg.multi_dot(factors)
        return positions.reshape(*directions.shape[:-1], len(rows))

    def in_features(self, directions: np.ndarray) -> np.ndarray:
        """(..., axis) directions as weights on the standardised features."""
        if self.rotation is not None:
            directions = directions @ self.rotation.T
        return directions if self.support is None else directions @ self.support


@dataclass(frozen=True, eq=False)
class Basis:
    frame: Frame
    energy: np.ndarray  # (axis,): the weighted sum of squares along each, falling
    cell_sums: np.ndarray | None  # (cell, axis): weighted sums of the rows' coordinates; None where cells are many

    def covariances(self, train: FoldData, responses: np.ndarray) -> np.ndarray:
        """Y'X for (..., cell) responses: (..., axis)."""
        if self.cell_sums is not None:
            return responses @ self.cell_sums
        centred = responses - np.average(responses, -1, train.cell_weights, keepdims=True)
        return train.products(centred) * self.frame.inverse_scale @ self.frame.rotation


def standard_frame(train: FoldData, scale: bool = True) -> Frame:
    """Centring, and scaling to unit weighted sd if `scale`. Constant features become 0."""

    def fit() -> Frame:
        weight = train.weights.sum()
        if train.n_features <= len(train):
            mean, squares = train.moments().mean, train.moments().products.diagonal()
        else:
            mean = train.weights @ train.X / weight
            centred = train.X - mean
            squares = train.weights @ np.square(centred, out=centred)
        return Frame(mean, inverse_scale(weight, mean, squares, scale))

    return train.once(("frame", scale), fit)


def principal_basis(train: FoldData, scale: bool) -> Basis:
    """From the cross-products of tall rows, or the Gram matrix of wide ones; the axes are the same."""

    def fit() -> Basis:
        frame = standard_frame(train, scale)
        mean, factor = frame.mean, frame.inverse_scale
        if train.n_features <= len(train):
            energy, axes = principal(_products(train, frame))
            if len(train.cells) > _MANY_CELLS:
                return Basis(Frame(mean, factor, None, axes), energy, None)
            sums = frame.standardise(train.cell_means()) * train.cell_weights[:, None]
            return Basis(Frame(mean, factor, None, axes), energy, sums @ axes)
        support, gram = _gram(train, scale)
        energy, rotation, sums = gram_axes(gram, train)
        return Basis(Frame(mean, factor, support, rotation), energy, sums)

    return train.once(("basis", scale), fit)


def response_axes(train: FoldData, scale: bool, centred: np.ndarray, n: int) -> tuple[Frame, np.ndarray, np.ndarray]:
    """The principal axes within the `n` directions that PLS of one (cell,) response can reach; their energy, and X'y.

    They cost a small part of all the axes.
    """
    frame = standard_frame(train, scale)
    if train.n_features <= len(train):
        products, covariances = _products(train, frame), train.products(centred) * frame.inverse_scale
        units = krylov(products, covariances, n)
        energy, axes = principal(units @ products @ units.T)
        return replace(frame, rotation=units.T @ axes), energy, covariances @ units.T @ axes
    (support, gram), root = _gram(train, scale), np.sqrt(train.weights)
    gram, response = gram * root * root[:, None], root * centred[train.cell]
    units = krylov(gram, response, n)
    lengths, axes = principal(units @ gram @ units.T)
    rotation = units.T @ axes / np.sqrt(lengths)
    scores = gram @ rotation
    energy, axes = principal(scores.T @ scores)
    return replace(frame, support=support, rotation=root[:, None] * rotation @ axes), energy, response @ scores @ axes


def _products(train: FoldData, frame: Frame) -> np.ndarray:
    products = train.moments().products * frame.inverse_scale
    products *= frame.inverse_scale[:, None]
    return products


def _gram(train: FoldData, scale: bool) -> tuple[np.ndarray, np.ndarray]:
    def fit() -> tuple[np.ndarray, np.ndarray]:
        support = standard_frame(train, scale).standardise(train.X)
        return support, support @ support.T

    return train.once(("gram", scale), fit)


def gram_axes(gram: np.ndarray, train: FoldData) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """From a centred Gram matrix: the energy, the rotation of its rows to the axes, and cell sums."""
    root = np.sqrt(train.weights)[:, None]
    energy, vectors = principal(gram * root * root.T)
    return energy, vectors * root / np.sqrt(energy), train.cell_sums(vectors / root * np.sqrt(energy))
