"""Is the number right for numbers, sites, sessions and the future? Simulated studies, held against the truth.

The truth is the final model's score on many more subjects, levels or moments. A cell is QUESTION/LABEL/SIZE/EFFECT,
where the label is "class" or a generator of numbers. N4 and N5 had no say in the interval of R².
"""

import argparse
import zlib
from itertools import product

import harness

import numpy as np
import pandas as pd
from calibration import mean, warns
from joblib import Parallel, delayed
from scipy.signal import lfilter

import unfool
from unfool.data.dataset import groups
from unfool.evaluation.design import Design
from unfool.evaluation.outcomes import Outcome
from unfool.evaluation.scored import Scored

EFFECTS, WIDTH = {"null": 0.0, "weak": 0.6, "strong": 1.2}, 10
# From a normal cause: the label, and what the features show of it.
LABELS = {
    "class": lambda z: (z > 0, np.sign(z)),
    "N1": lambda z: (50 + 10 * z, z),
    "N2": lambda z: (np.exp(0.5 * z), z),
    "N3": lambda z: (z, np.tanh(z) + 0.3 * z**2),
    "N4": lambda z: (np.round(60 / (1 + np.exp(-1.7 * z))), z + 0.3 * np.sin(3 * z)),
    "N5": lambda z: (np.sinh(0.8 * z), np.clip(z, -1, 3)),
}
OPTIONS = {
    "between": {},
    "within": {},
    "rows": {},
    "adapt": {"adapt": True},
    "site": {"new": "level"},
    "session": {"new": "level"},
    "both": {"new": "level,subject"},
    "personal": {"new": "level", "personal": True},
    "later": {"later": "level"},
    "personal-later": {"later": "level", "personal": True},
    "enrolled": {"later": "level"},
}
SIZES = {"between": (16, 40), "within": (8, 24), "rows": (40, 120)}


def cells_of(labels):
    return [f"{q}/{label}/{n}/{e}" for q in SIZES for label in labels for n, e in product(SIZES[q], EFFECTS)]


SETS = {
    "tuning": cells_of(["N1", "N2", "N3"]),
    "fresh": """between/N4/20/null within/N5/12/null rows/N5/60/null between/N5/30/strong between/N4/40/weak
    within/N4/10/strong within/N5/20/weak rows/N4/60/weak rows/N5/40/strong""".split(),  # noqa: SIM905
    "questions": [
        f"{question}/{label}/{size}/{effect}"
        for question, size in zip([*OPTIONS][3:], (12, 4, 4, 3, 3, 40, 40, 120), strict=True)
        for label, effect in product(("class", "N4"), ("null", "weak"))
    ],
}


def layout(question, size):
    """Each row's subject and level, and a mask of the study's rows. The rest give the truth."""
    if question in ("between", "within", "rows", "adapt"):
        subject = np.repeat(np.arange(size + 600), {"between": 3, "rows": 1}.get(question, 10))
        return subject, 0 * subject, subject < size
    if question in ("site", "enrolled"):
        subject = np.arange(3000 if question == "site" else size + 3000)
        level = subject // 30 if question == "site" else subject
        return subject, level, level < size
    if "later" in question:
        subject, level = np.divmod(np.arange(10 * (size + 300)), size + 300)
        return subject, level, level < size
    subject, level = np.divmod(np.repeat(np.arange((200 if question == "both" else 10) * 40), 6), 40)
    known = subject < (20 if question == "both" else 10)
    study = known & (level < size)
    rows = study | ((level >= size) & (~known & (level % 8 == subject % 8) if question == "both" else known))
    return subject[rows], level[rows], study[rows]


def simulated(question, label, size, effect, rng):
    """Subjects, levels and their pairs each shift the features and the label. The effect varies between them too."""
    subject, level, in_study = layout(question, size)
    timed = "later" in question

    def shared(group, width=WIDTH):
        return rng.standard_normal((group.max() + 1, width))[group]

    def drifting(width):
        steps = rng.standard_normal((10, size + 300, width))
        return lfilter([0.6], [1, -0.8], steps, axis=1).reshape(-1, width)

    z = shared(subject, 1)[:, 0]
    if question == "site":
        z = 0.85 * z + 0.5 * shared(level, 1)[:, 0]
    elif question not in ("between", "rows", "both", "enrolled"):
        z = 0.45 * z + 0.9 * (drifting(1)[:, 0] if timed else rng.standard_normal(len(z)))
    y, shown = LABELS[label](z)
    has_levels = question in ("site", "session", "both", "personal")
    gain = 1 + 0.3 * shared(subject, 1) + 0.4 * shared(level, 1) * has_levels
    X = effect * gain * shown[:, None] * np.linspace(1, 0, WIDTH) ** 2 + 0.7 * shared(subject)
    X += 0.7 * (drifting(WIDTH) if timed else rng.standard_t(6, X.shape))
    X += 0.4 * (shared(level) + shared(groups(subject, level))) * has_levels
    data = unfool.Dataset(
        X, y, subjects=subject, meta={"level": level}, outcome="class" if label == "class" else "number"
    )
    return data.take(in_study), data.take(~in_study), level[~in_study] * has_levels


def one_study(cell, models, run, seed=0, permutations=39, **options):
    question, label, size, effect = cell.split("/")
    rng = np.random.default_rng([seed, zlib.crc32(cell.encode()), run])
    data, fresh, level = simulated(question, label, int(size), EFFECTS[effect], rng)
    permutations *= effect == "null"
    result = unfool.evaluate(
        data, models, permutations=permutations, seed=run, n_jobs=1, **OPTIONS[question], **options
    )
    outputs = result.model.row_outputs(fresh)
    truth = Scored.once(fresh, Outcome.of(Design.of_data(fresh).by(level)), outputs).score
    return {
        "cell": cell,
        "error": result.score - truth,
        "truth": truth,
        "covered": result.interval[0] <= truth <= result.interval[1],
        "width": np.ptp(result.interval),
        "significant": result.p_value <= 0.05 if permutations else np.nan,
        "better": result.conclusion.kind == "better" if permutations else np.nan,
        "alarm": warns(result) if effect != "null" else np.nan,
        "inside": np.mean(np.abs(outputs[:, 0] - fresh.labels) <= result.model.margins["row"])
        if result.is_number
        else np.nan,
    }


def summarise(runs, by="cell"):
    headings = ["Truth", "Bias", "Coverage", "Median width", "Significant on noise", '"Better" on noise']
    lines = [
        (
            name,
            f"{100 * part.truth.median():.0f}",
            mean(part.error, True),
            mean(part.covered),
            f"{100 * part.width.median():.0f}",
            *(mean(part[column]) for column in ("significant", "better", "alarm", "inside")),
        )
        for name, part in [*runs.groupby(by, sort=False), ("all", runs)]
    ]
    harness.table(["Cell", *headings, "False warnings", "Inside the 90% interval"], lines)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--models", default="auto", help="as in `evaluate`")
    parser.add_argument("--cells", nargs="+", default=["fresh"], help=f"{', '.join(SETS)}, or cells")
    parser.add_argument("--runs", type=int, default=20, help="studies per cell")
    parser.add_argument("--jobs", type=int, default=1, help="processes")
    given = parser.parse_args()
    studies = product([cell for word in given.cells for cell in SETS.get(word, [word])], range(given.runs))
    summarise(pd.DataFrame(Parallel(given.jobs)(delayed(one_study)(cell, given.models, run) for cell, run in studies)))
