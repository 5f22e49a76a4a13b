"""False alarms and power of the outlier screen, and what outliers in training do to SIMCA. All simulated.

Members have standard deviations 5, 3, 1, 1, ..., and every other set is autoscaled. Replicates are three close rows
of each subject. An orthogonal cluster is shifted off the components by 4 times a member's residual, or 10 at the
least; a leverage cluster lies 25 standard deviations along the first.
"""

from harness import table

import numpy as np

from unfool.core.simca.outliers import screen
from unfool.models import SIMCA

SIZES = [(15, 50), (40, 5), (40, 200), (150, 13), (150, 100)]
CLEAN = ("normal", "heavy tails", "skewed", "replicates", "unnamed replicates", "4 subjects", "35% mode", "5 modes")
CLUSTERS = [("normal", "orthogonal"), ("normal", "leverage"), ("replicates", "orthogonal")]
SHARES = (0.02, 0.1, 0.25)


def members(rng, n, p, kind):
    sd, subject = np.r_[5, 3, np.ones(p - 2)], np.arange(n)
    X = rng.standard_normal((n, p)) * sd
    if kind == "heavy tails":
        X /= np.sqrt(rng.chisquare(3, (n, 1)) / 3)
    elif kind == "skewed":
        X = np.exp(0.6 * X / sd)
    elif "replicates" in kind or kind == "4 subjects":
        source = subject % 4 if kind == "4 subjects" else subject // 3
        X = X[source] + 0.3 * rng.standard_normal((n, p)) * sd
        subject = subject if "unnamed" in kind else source
    elif kind == "35% mode":
        X[: round(0.35 * n), 2:] += 6
    elif kind == "5 modes":
        X += 6 * rng.standard_normal((5, p))[subject % 5]
    return X, subject


def shift(rng, p, way):
    if way == "leverage":
        return np.r_[125, np.zeros(p - 1)]
    direction = np.r_[0, 0, rng.standard_normal(p - 2)]
    return direction / np.linalg.norm(direction) * max(4 * np.sqrt(p - 2), 10)


def false_alarms(n, p, kind, n_sets=100):
    rng = np.random.default_rng([n, p, CLEAN.index(kind)])
    shares = np.array(
        [np.mean(screen(*members(rng, n, p, kind), i % 2 == 0, 0.01).reduced_distance > 1) for i in range(n_sets)]
    )
    return f"{100 * np.mean(shares > 0):.0f} / {100 * shares.mean():.1f}"


def with_cluster(n, p, kind, way, share, n_sets=20):
    rng, m, found = np.random.default_rng([n, p, 100]), max(1, int(share * n)), []
    for i in range(n_sets):
        (X, subject), offset = members(rng, n, p, kind), shift(rng, p, way)
        X[:m] += offset
        fakes = members(rng, 50, p, "normal")[0] + offset
        default, keeping = (SIMCA(scale=i % 2 == 0, exclude_outliers=x).fit(X, None, subject) for x in (None, False))
        named = np.isin(np.arange(m), default.outliers_)
        found.append([named.mean(), default.accepts(fakes).mean(), keeping.accepts(fakes).mean()])
    return "{:.0f} / {:.0f} / {:.0f}".format(*100 * np.mean(found, axis=0))


if __name__ == "__main__":
    sizes = [f"{n} x {p}" for n, p in SIZES]
    print("Clean data: percent of sets with any outlier / percent of rows.\n")
    table(["Members", *sizes], ([kind, *(false_alarms(*size, kind) for size in SIZES)] for kind in CLEAN))
    print("Percent of a cluster found / of new rows like it accepted / accepted if outliers are kept.\n")
    lines = (
        [f"{kind}, {way}, {share:.0%}", *(with_cluster(*size, kind, way, share) for size in SIZES)]
        for kind, way in CLUSTERS
        for share in SHARES
    )
    table(["Cluster", *sizes], lines)
