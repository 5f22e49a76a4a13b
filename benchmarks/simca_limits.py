"""How many new members each kind of SIMCA limit rejects at a nominal 5%, and how many non-members. All simulated.

Members have standard deviations 5, 3, 1, 1, ... Heavy tails are a multivariate t with 3 degrees of freedom. Batches of
5 rows (of 25, at 500 rows) share an offset with standard deviation 1 in every variable, and new rows come from new
batches. Two harder cases follow: only 3 batches, and batch offsets that lie along just 3 directions ("drift").
Non-members are members shifted by 3 (near) or by 6 (far) in each variable.
"""

from harness import table

import numpy as np

from unfool.core.simca.calibration import Recipe, calibrate
from unfool.core.simca.limits import LIMITS
from unfool.core.simca.outliers import calibrate_screened
from unfool.core.simca.subspace import Scaling

SIZES = [(30, 13), (30, 200), (30, 1500), (500, 13)]
KINDS = ("normal", "heavy tails", "batches", "3 batches", "drift")
N_SETS, N_NEW, SHIFTS = 200, 50, (0, 3, 6)
RECIPES = [Recipe(Scaling(False), limits) for limits in LIMITS]


def members(rng, n, directions, kind, batch_size):
    p = directions.shape[1]
    X, subject = rng.standard_normal((n, p)) * np.r_[5, 3, np.ones(p - 2)], np.arange(n)
    if kind == "heavy tails":
        X /= np.sqrt(rng.chisquare(3, (n, 1)) / 3)
    elif kind != "normal":
        subject //= batch_size
        offsets = rng.standard_normal((subject[-1] + 1, p))
        X += (offsets[:, :3] @ directions if kind == "drift" else offsets)[subject]
    return X, subject


def rejected(n, p, kind):
    """For each model, the shares of members, near non-members and far non-members."""
    rng, shares = np.random.default_rng([n, p, KINDS.index(kind)]), []
    batch_size = -(-n // 3) if kind == "3 batches" else 5 if n < 100 else 25
    for _ in range(N_SETS):
        directions = rng.standard_normal((3, p)) / np.sqrt(3)
        (X, subject), (new, _) = members(rng, n, directions, kind, batch_size), members(rng, N_NEW, directions, kind, 1)
        new = np.vstack([new + shift for shift in SHIFTS])
        fits = calibrate_screened(X, subject, [None], Recipe(Scaling(True)), 0.01, None)  # The default as it comes.
        models = [fit.model for fit in fits] + [calibrate(X, subject, [2], recipe)[0].model for recipe in RECIPES]
        shares.append(
            [(m.limit.reduced_distance(*m.distances(new), 0.05) > 1).reshape(3, -1).mean(axis=1) for m in models]
        )
    return np.mean(shares, axis=0)


if __name__ == "__main__":
    print(f"Percent rejected of new members / near non-members / far non-members, over {N_SETS} training sets.")
    print("SIMCA() autoscales and chooses its components; the rest centre and use 2.\n")
    lines = [
        [f"{n} x {p}", kind, *("{:.1f} / {:.0f} / {:.0f}".format(*100 * shares) for shares in rejected(n, p, kind))]
        for kind in KINDS
        for n, p in SIZES
    ]
    table(["Data", "Members", "SIMCA()", *LIMITS], lines)
