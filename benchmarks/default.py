"""The default run on eight public grouped data sets: its score, and its time against scikit-learn.

Both sides are whole programs, on one core and on two. The peer is handed unfool's first feature set ready-made,
and gives the score alone. With --scores, only unfool's score is measured, over five seeds.
"""

import json
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from harness import data_folder, table, timed

import numpy as np

# Per set: the file, the options that describe it, and the best stock model's score, picked in hindsight.
SETS = {
    "gudb": ("gudb/manifest.csv", {"kind": "peaks", "rate": 250}, 0.56),
    "chf_nsr": ("chf_nsr/manifest.csv", {"kind": "rr"}, 0.86),
    "watch": ("watch/manifest.csv", {"rate": 50}, 0.88),
    "eeg_alcohol": ("eeg_alcohol/manifest.csv", {"rate": 256}, 0.65),
    "daily_sports": ("daily_sports/manifest.csv", {"rate": 25}, 0.79),
    "parkinsons": ("parkinsons/parkinsons_with_subject.csv", {"label": "status"}, 0.67),
    "tablets_nir": (
        "tablets_nir/tablets.csv",
        {"kind": "spectra", "label": "type", "subject": "batch", "ignore": "tablet,active_pct,scale"},
        0.93,
    ),
    "mayonnaise": (
        "mayonnaise/mayonnaise.csv",
        {"kind": "spectra", "label": "oil_type", "subject": "sample", "ignore": "set"},
        0.99,
    ),
}


def stock_search(path, n_jobs):
    from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
    from sklearn.ensemble import RandomForestClassifier
    from sklearn.impute import SimpleImputer
    from sklearn.model_selection import GridSearchCV, PredefinedSplit, StratifiedGroupKFold, cross_val_predict
    from sklearn.neighbors import KNeighborsClassifier
    from sklearn.pipeline import Pipeline
    from sklearn.preprocessing import StandardScaler
    from sklearn.svm import SVC

    X, y, subjects, fold = np.load(path).values()
    grid = [
        {"model": [LinearDiscriminantAnalysis()]},
        {"model": [SVC(class_weight="balanced")], "model__C": [0.1, 1, 10, 100], "model__gamma": ["scale", 0.001]},
        {"model": [RandomForestClassifier(class_weight="balanced", random_state=0)]},
        {"model": [KNeighborsClassifier()], "model__n_neighbors": [1, 3, 5, 9]},
    ]
    pipeline = Pipeline([("fill", SimpleImputer()), ("scale", StandardScaler()), ("model", SVC())])
    search = GridSearchCV(pipeline, grid, scoring="balanced_accuracy", cv=StratifiedGroupKFold(5))
    predicted = cross_val_predict(search, X, y, cv=PredefinedSplit(fold), params={"groups": subjects}, n_jobs=n_jobs)
    np.save(path.with_name("predicted.npy"), predicted)


def wall_time(*words):
    command = [sys.executable, *map(str, words)]
    return timed(lambda: subprocess.run(command, check=True, capture_output=True), 2, time.perf_counter)[0]


def times():
    import unfool
    from unfool.evaluation import metrics
    from unfool.evaluation.candidates import feature_sets

    lines = []
    for name, (file, options, _) in SETS.items():
        with tempfile.TemporaryDirectory() as scratch:
            folder = Path(scratch)
            flags = [word for option, value in options.items() for word in (f"--{option}", value)]
            plain = unfool.evaluate(unfool.read(data_folder() / file, **options), "constant", permutations=0)
            design, X = plain.design, feature_sets(plain.data, "auto")[0](plain.data)
            np.savez(folder / "features.npz", X, design.labels, design.subject, plain.fold)
            figures = []
            for n_jobs in (1, 2):
                command = ["evaluate", data_folder() / file, *flags, "--jobs", n_jobs, "--out", folder]
                ours = wall_time("-m", "unfool.cli", *command)
                peer = wall_time(__file__, "--peer", folder / "features.npz", n_jobs)
                figures += [ours, peer, peer / ours]
            theirs = metrics.score(design, metrics.block_recalls(design, np.load(folder / "predicted.npy")))
            score = json.loads((folder / "results.json").read_text())["score"]
        lines.append([name, f"{score:.2f}", f"{theirs:.2f}", *figures])
    seconds = [(f"{cores}: unfool, s", "scikit-learn, s", "Ratio") for cores in ("One core", "Two cores")]
    table(["Data", "unfool's score", "scikit-learn's", *seconds[0], *seconds[1]], lines)


def scores():
    import unfool

    found = []
    for file, options, _ in SETS.values():
        data = unfool.read(data_folder() / file, **options)
        found.append([unfool.evaluate(data, permutations=0, seed=seed).score for seed in range(5)])
    stock = [best for *_, best in SETS.values()]
    rows = zip([*SETS, "mean"], [*found, np.mean(found, axis=0)], [*stock, np.mean(stock)], strict=True)
    table(
        ["Data", "Seed 0", "Mean of 5 seeds", "Standard deviation", "Best stock model in hindsight"],
        [
            [name, f"{seeds[0]:.3f}", f"{np.mean(seeds):.3f}", f"{np.std(seeds, ddof=1):.3f}", f"{best:.2f}"]
            for name, seeds, best in rows
        ],
    )


if __name__ == "__main__":
    if "--peer" in sys.argv:
        stock_search(Path(sys.argv[-2]), int(sys.argv[-1]))
    else:
        scores() if "--scores" in sys.argv else times()
