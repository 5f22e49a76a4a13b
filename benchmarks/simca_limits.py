"""How many new members each kind of SIMCA limit rejects at a nominal 5%, and how many strangers. All simulated.

Members have standard deviations 5, 3, 1, 1, ... and models two components. Heavy tails are a multivariate t with 3
degrees of freedom. Batches of 5 rows (of 25, at 500 rows) share an offset with standard deviation 1 in every variable,
and new rows come from new batches. Strangers are members shifted by 3 (near) or by 6 (far) in each variable.
"""

from harness import table

import numpy as np

from unfool.core.limits import LIMITS
from unfool.core.simca import Calibrator, Recipe
from unfool.core.subspace import Scaling

SIZES = [(30, 13), (30, 200), (30, 1500), (500, 13)]
KINDS = ("normal", "heavy tails", "batches")
N_SETS, N_NEW, SHIFTS = 200, 50, (0, 3, 6)


def members(rng, n, p, kind, batch_size):
    X, subject = rng.standard_normal((n, p)) * np.r_[5, 3, np.ones(p - 2)], np.arange(n)
    if kind == "heavy tails":
        X /= np.sqrt(rng.chisquare(3, (n, 1)) / 3)
    if kind == "batches":
        subject //= batch_size
        X += rng.standard_normal((subject[-1] + 1, p))[subject]
    return X, subject


def rejected(n, p, kind):
    """Shares of (members, near, far), for the default when autoscaled and then for each limit when centred."""
    rng, shares = np.random.default_rng([n, p, KINDS.index(kind)]), []
    recipes = [Recipe(Scaling(True)), *(Recipe(Scaling(False), limits) for limits in LIMITS)]
    for _ in range(N_SETS):
        (X, subject), (new, _) = members(rng, n, p, kind, 5 if n < 100 else 25), members(rng, N_NEW, p, kind, 1)
        new = np.vstack([new + shift for shift in SHIFTS])
        models = [Calibrator(X, subject, 2, recipe).calibrate(2).model for recipe in recipes]
        shares.append([(m.limit.reach(*m.distances(new), 0.05) > 1).reshape(3, -1).mean(axis=1) for m in models])
    return np.mean(shares, axis=0)


if __name__ == "__main__":
    print(f"Percent rejected of new members / near strangers / far strangers, over {N_SETS} training sets.")
    print("The target for members under the held-out limit is 2 to 8. Models are centred, but for the first.\n")
    lines = [
        [f"{n} x {p}", kind, *("{:.1f} / {:.0f} / {:.0f}".format(*100 * shares) for shares in rejected(n, p, kind))]
        for n, p in SIZES
        for kind in KINDS
    ]
    table(["Data", "Members", "held-out, autoscaled", *LIMITS], lines)
