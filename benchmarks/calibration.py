"""Is the number right? Simulated studies go through `unfool.evaluate`, and its answers are held against the truth.

The truth is the final model's accuracy on thousands of fresh subjects, or chance on noise. A cell is
GENERATOR/DESIGN/SUBJECTS/EFFECT; `--cells` takes the name of a set, cells, or patterns such as 'G3/*/20/null'.
With `--traps`, the designs of `traps.py` take their place.
"""

import argparse
import time
import warnings
import zlib
from fnmatch import fnmatchcase
from itertools import product

import harness

import numpy as np
import pandas as pd
import traps
from joblib import Parallel, delayed
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import GridSearchCV, StratifiedGroupKFold, StratifiedKFold
from sklearn.preprocessing import scale

import unfool
from unfool.audit.probabilities import two_class
from unfool.data.simulate.designs import DESIGNS, EFFECTS, GENERATORS, fresh_subjects, simulated_study

SMALL = """G1/B/20/null G3/W/10/null G5/I/40/null G2/B/10/strong G3/Bu/20/strong G3/M/10/strong G4/W/20/strong
G5/Wu/10/strong""".split()  # noqa: SIM905
MORE = """G1/B/10/null G2/Bu/20/null G2/M/10/null G2/Wu/10/null G3/B/40/null G5/B3/10/null G1/W/5/null
G1/B/20/strong G1/W/10/strong G1/M/20/weak G1/I/100/weak G2/Bu/40/weak G2/W/40/near-perfect G2/Wu/20/weak G2/M/5/strong
G3/B/5/strong G3/B3/20/weak G3/W8/10/strong G3/Wu/10/near-perfect G4/B/20/strong G4/Wu/20/strong G5/B/20/strong
G5/W/20/weak G5/M/20/strong""".split()  # noqa: SIM905
# These generators had no say in the interval.
FRESH = """G6/B/20/null G7/Bu/24/null G6/B/12/strong G7/B/30/strong G6/Bu/32/weak G6/W/10/weak G7/M/14/strong
G7/Wu/10/strong G7/I/80/strong G6/W/8/near-perfect""".split()  # noqa: SIM905
SETS = {"small": SMALL, "standard": SMALL + MORE, "fresh": FRESH}
GRID = ["/".join(map(str, cell)) for cell in product(GENERATORS, DESIGNS, (5, 10, 20, 40), EFFECTS)]
RECIPES = {"sklearn-rows": StratifiedKFold, "sklearn-groups": StratifiedGroupKFold}
ALARMS = {"duplicates", "hidden-groups", "label-proxy", "one-column", "confound", "subject-leakage"}
FRESH_SUBJECTS = 4000


def one_study(cell, models, run, seed, permutations=39):
    """Every model sees the same studies, and no two cells share any."""
    generator, design, n_subjects, effect = cell.split("/")
    seeds = np.random.SeedSequence([seed, zlib.crc32(cell.encode()), run]).generate_state(3).tolist()
    data = simulated_study(generator, design, int(n_subjects), EFFECTS[effect], seeds[0])
    n_classes = len(np.unique(data.labels))
    fresh = fresh_subjects(generator, n_classes, FRESH_SUBJECTS // n_classes, EFFECTS[effect], seeds[1])
    analyse = usual_recipe if models in RECIPES else ours
    record = analyse(data, fresh, models, effect == "null", seeds[2], permutations)
    return record | {"cell": cell, "subjects": int(n_subjects), "chance": 1 / n_classes, "noise": effect == "null"}


def ours(data, fresh, models, noise, seed, permutations):
    result = unfool.evaluate(data, models, permutations=permutations if noise else 0, seed=seed, n_jobs=1)
    equal = dict.fromkeys(result.model.classes_, result.chance)  # as the fresh subjects' classes are
    probabilities = result.model.predict_proba(fresh.X, check=False, prevalence=equal)
    right = probabilities.argmax(axis=1) == fresh.labels
    truth = result.chance if noise else right.mean()
    record = {
        "score": result.score,
        "low": result.interval[0],
        "high": result.interval[1],
        "truth": truth,
        "significant": noise and permutations and result.p_value <= 0.05,
        "alarm": warns(result),
        "overconfidence": probabilities.max(axis=1).mean() - truth,
    }
    if result.chance == 0.5:
        two, auc = two_class(result), 0.5 if noise else roc_auc_score(fresh.labels, probabilities[:, 1])
        sensitivity = right[fresh.labels == 1].mean()
        record["auc_error"] = two.auc.value - auc
        record["auc_covered"] = float(two.auc.interval[0] <= auc <= two.auc.interval[1])
        record["sensitivity_covered"] = float(two.sensitivity.interval[0] <= sensitivity <= two.sensitivity.interval[1])
    return record


def warns(result):
    return any(one.id in ALARMS and one.severity == "warning" for one in result.findings)


def usual_recipe(data, fresh, name, noise, seed, permutations):
    search, score, low, high = grid_search(data, name, seed)
    truth = 1 / len(search.classes_) if noise else np.mean(search.predict(fresh.X) == fresh.labels)
    return {"score": score, "low": low, "high": high, "truth": truth, "significant": noise and low > truth}


def grid_search(data, name, seed):
    """The search, and its `best_score_` with two standard errors over its folds on either side."""
    n_folds = min(5, pd.Series(data.subjects).groupby(data.labels).nunique().min())
    folds = RECIPES[name](n_folds, shuffle=True, random_state=seed)
    n_classes = len(np.unique(data.labels))
    model = LinearDiscriminantAnalysis(solver="lsqr", priors=np.full(n_classes, 1 / n_classes))
    search = GridSearchCV(model, {"shrinkage": [0.01, 0.2, 0.9]}, scoring="balanced_accuracy", cv=folds)
    with warnings.catch_warnings(action="ignore"):  # about folds that lack a class
        search.fit(data.X, data.labels, groups=data.subjects if name == "sklearn-groups" else None)
    reach = 2 * search.cv_results_["std_test_score"][search.best_index_] / (n_folds - 1) ** 0.5
    return search, search.best_score_, search.best_score_ - reach, search.best_score_ + reach


def one_trap(name, models, run, seed, **options):
    """A verdict misleads if it finds an effect, or a score below chance, where there is none; or denies a real one."""
    rng = np.random.default_rng([seed, zlib.crc32(name.encode()), run])
    data = (traps.NO_EFFECT | traps.REAL_EFFECT | traps.CLEAN)[name](rng)
    if models in RECIPES:
        table = unfool.features.extract(data, {"rr": "hrv", "signal": "summary"}.get(data.kind, "raw"))
        X = scale(pd.DataFrame(table.X).fillna(0))
        _, score, low, high = grid_search(table.changed(X=X), models, run)
        found, denied, warned = low > 0.5, low <= 0.5, False
    else:
        result = unfool.evaluate(data, models, seed=run, n_jobs=1, **options)
        score, high, kind = result.score, result.interval[1], result.conclusion.kind
        found, denied, warned = kind == "better", kind in ("chance", "explained"), warns(result)
    misleads = (found or high < 0.5) if name in traps.NO_EFFECT else denied
    return {"trap": name, "models": models, "score": score, "found": found, "misleads": misleads, "warned": warned}


def summarise_traps(runs):
    for title, kind in (("No effect", traps.NO_EFFECT), ("Real effect", traps.REAL_EFFECT), ("Clean", traps.CLEAN)):
        part = runs[runs.trap.isin(kind)]
        columns = {"Score": "score", "Misleading": "misleads"} | ({"Warned": "warned"} if kind is traps.CLEAN else {})
        cells = 100 * part.pivot_table([*columns.values()], "trap", "models", sort=False, margins=len(part) > 0)
        order = [(column, models) for models in part.models.unique() for column in columns.values()]
        headings = [f"{models}: {heading}" for models in part.models.unique() for heading in columns]
        harness.table(
            [title, *headings], [(name, *(f"{line[key]:.0f}" for key in order)) for name, line in cells.iterrows()]
        )


def mean(values, signed=False):
    """In percent, with the Monte-Carlo standard error."""
    values = 100 * values.dropna().astype(float)
    return f"{values.mean():{'+' * signed}.1f} ± {values.sem():.1f}" if len(values) else ""


def line(name, runs):
    noise = runs[runs.noise]
    # Per cell, twice the error that 95% of studies stay within: the narrowest that could have covered.
    needed = runs.error.abs().groupby(runs.cell).transform(lambda errors: 2 * errors.quantile(0.95))
    figures = [f"{100 * values.mean():.0f}" for values in (runs.high - runs.low, needed)]
    truth = f"{100 * runs.truth.mean():.0f}"
    return name, truth, mean(runs.error, True), mean(runs.covered), *figures, mean(noise.significant), mean(runs.alarm)


def summarise(runs):
    optional = ["alarm", "overconfidence", "auc_error", "auc_covered", "sensitivity_covered"]
    runs = runs.reindex(columns=list(dict.fromkeys([*runs.columns, *optional])))
    runs["error"] = runs.score - runs.truth
    runs["covered"] = (runs.low <= runs.truth) & (runs.truth <= runs.high)
    cells = list(runs.groupby("cell", sort=False))
    headings = ["Cell", "Truth", "Bias", "Coverage", "Width", "Width needed", "Significant on noise", "False warnings"]
    harness.table(headings, [line(*cell) for cell in cells] + [line("all", runs)])
    if runs.overconfidence.notna().any():
        headings = ["Cell", "Overconfidence", "AUC bias", "AUC coverage", "Sensitivity coverage"]
        lines = [
            (name, *(mean(part[column], signed=not column.endswith("covered")) for column in optional[1:]))
            for name, part in [*cells, ("all", runs)]
        ]
        harness.table(headings, lines)
    worst = runs.groupby("cell").covered.mean().idxmin()
    bias = runs[runs.subjects >= 10].groupby("cell").error.mean().abs()
    figures = [("Coverage, worst cell", f"{mean(runs.covered[runs.cell == worst])} ({worst})")]
    if len(bias):
        measured = f"{mean(runs.error[runs.cell == bias.idxmax()], True)} ({bias.idxmax()})"
        figures.append(("Bias from 10 subjects up, worst cell", measured))
    figures.append(("Significant on noise", mean(runs.significant[runs.noise])))
    figures.append(("False warnings", mean(runs.alarm)))
    harness.table(["Figure", "Measured"], figures)


def chosen_cells(words):
    matches = (SETS.get(word) or [cell for cell in GRID if fnmatchcase(cell, word)] or [word] for word in words)
    return list(dict.fromkeys(cell for match in matches for cell in match))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--models", nargs="+", default=["lda", *RECIPES], help="as in `evaluate`, or a recipe")
    parser.add_argument("--cells", nargs="+", default=["small"], help=f"{', '.join(SETS)}, cells or patterns")
    parser.add_argument("--runs", type=int, default=20, help="studies per cell")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--jobs", type=int, default=1, help="processes")
    parser.add_argument("--permutations", type=int, default=39, help="for the cells of noise")
    parser.add_argument("--traps", nargs="*", metavar="NAME", help="these designs of traps.py, or all")
    options = parser.parse_args()
    if options.traps is not None:
        names = options.traps or [*traps.NO_EFFECT, *traps.REAL_EFFECT, *traps.CLEAN]
        studies = product(names, options.models, range(options.runs))
        records = Parallel(options.jobs)(delayed(one_trap)(*study, options.seed) for study in studies)
        print(f"## {options.runs} studies each, in percent\n")
        summarise_traps(pd.DataFrame(records))
        return
    for models in options.models:
        start, studies = time.perf_counter(), product(chosen_cells(options.cells), range(options.runs))
        records = Parallel(options.jobs)(
            delayed(one_study)(cell, models, run, options.seed, options.permutations) for cell, run in studies
        )
        print(f"## {models}: {options.runs} studies per cell, {time.perf_counter() - start:.0f} s\n")
        print("Percent or percentage points, ± the Monte-Carlo standard error.\n")
        summarise(pd.DataFrame(records))


if __name__ == "__main__":
    main()
