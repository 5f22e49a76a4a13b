"""Limited-memory BFGS with a preconditioner, which SciPy's lacks, and logistic regression by it."""

from collections.abc import Callable

import numpy as np
from scipy.linalg.blas import daxpy, ddot

from unfool.core.linear.moments import inverse_scale

_MEMORY = 8


def minimise(
    cost: Callable[[np.ndarray], tuple[float, np.ndarray]],
    w: np.ndarray,
    most_steps: int,
    precondition: Callable[[np.ndarray], np.ndarray] = np.copy,
    tolerance: float = 1e-6,
) -> tuple[np.ndarray, float]:
    """The point reached and its cost. `cost` also gives the gradient; `precondition` applies a rough inverse Hessian.

    It stops when a step gains less than `tolerance` times (1 + cost).
    """
    value, gradient = cost(w)
    history: list[tuple[np.ndarray, np.ndarray, np.ndarray, float]] = []
    solved = precondition(gradient)
    stretch = 1 / max(1, np.abs(solved).max())
    for _ in range(most_steps):
        # The two-loop recursion (Nocedal & Wright 2006, 7.4), on vectors that are preconditioned only once.
        rest, direction, parts = gradient.copy(), solved.copy(), []
        for step, change, solved_change, inverse in reversed(history):
            parts.append(inverse * ddot(step, rest))
            rest, direction = daxpy(change, rest, a=-parts[-1]), daxpy(solved_change, direction, a=-parts[-1])
        direction *= stretch
        for step, change, _, inverse in history:
            direction = daxpy(step, direction, a=parts.pop() - inverse * ddot(change, direction))
        slope, length = ddot(gradient, direction), 1.0
        while True:
            if length * slope <= 1e-3 * tolerance * (1 + value) or np.isnan(slope):
                return w, value
            step = -length * direction
            new_value, new_gradient = cost(w + step)
            if new_value <= value - 1e-4 * length * slope:
                break
            length *= 0.3
        new_solved = precondition(new_gradient)
        change, solved_change = new_gradient - gradient, new_solved - solved
        if (bend := ddot(step, change)) > 1e-10 * length * slope:
            history = [*history[1 - _MEMORY :], (step, change, solved_change, 1 / bend)]
            stretch = bend / ddot(change, solved_change)
        else:
            stretch *= 3
        gain, w, value, gradient, solved = value - new_value, w + step, new_value, new_gradient, new_solved
        if gain < tolerance * (1 + value):
            break
    return w, value


def softmax_loss(outputs: np.ndarray, targets: np.ndarray) -> tuple[float, np.ndarray]:
    """The summed cross-entropy, and its gradient by the (class, row) outputs, which are overwritten.

    `targets` holds each row's weight at its class.
    """
    outputs -= outputs.max(axis=0)
    fit, weights = np.vdot(targets, outputs), targets.sum(axis=0)
    odds = np.exp(np.maximum(outputs, -60, out=outputs), out=outputs)
    totals = odds.sum(axis=0)
    odds *= weights / totals
    odds -= targets
    return float(weights @ np.log(totals) - fit), odds


def logistic(terms: np.ndarray, targets: np.ndarray, penalty: float, most_steps: int = 150) -> np.ndarray:
    """Multinomial logistic regression: (class, term) coefficients for (term, row) values led by a line of ones.

    `penalty` times half the sum of squares is charged on the other terms' coefficients, once standardised.
    """
    weights = targets.sum(axis=0)
    mean = terms[1:] @ weights / weights.sum()
    centred = terms[1:] - mean[:, None]
    scale = inverse_scale(weights.sum(), mean, centred**2 @ weights, True)
    standard = np.vstack([terms[:1], centred * scale[:, None]])
    decay = np.r_[0, np.full(len(mean), penalty)]
    # A rough Hessian, in which each row's variance p (1 - p) is that of a fairly sure prediction.
    rough = np.linalg.inv((standard * weights) @ standard.T * (0.1 / len(targets)) + np.diag(decay))

    def cost(w: np.ndarray) -> tuple[float, np.ndarray]:
        coef = w.reshape(len(targets), -1)
        loss, errors = softmax_loss(coef @ standard, targets)
        return loss + np.sum(coef**2 @ decay) / 2, (errors @ standard.T + coef * decay).ravel()

    start = np.zeros((len(targets), len(terms)))
    start[:, 0] = np.log(targets.sum(axis=1) / weights.sum()).round(12)  # Equal classes must tie exactly.
    w, _ = minimise(cost, start.ravel(), most_steps, lambda slope: (slope.reshape(start.shape) @ rough).ravel())
    coef = w.reshape(start.shape)
    return np.column_stack([coef[:, 0] - coef[:, 1:] @ (mean * scale), coef[:, 1:] * scale])
