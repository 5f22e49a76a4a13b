"""How often a model withholds or marks the rows of real held-out subjects, and how often it catches planted faults.

The check needs no classifier. Its margins were chosen on the studies in TUNED; `--tuned` measures those.
"""

import sys

from harness import data_folder, table, timed

import numpy as np

import unfool
from unfool.data.arrays import stack
from unfool.evaluation.domain import Domain
from unfool.evaluation.doubts import unusable

SPECTRA = {"kind": "spectra"}
TUNED = {
    "parkinsons": ("parkinsons/parkinsons_with_subject.csv", {"label": "status"}),
    "glass": ("glass/glass.data", {"label": -1, "independent": True, "outcome": "class"}),
    "tablets_nir": (
        "tablets_nir/tablets.csv",
        SPECTRA | {"label": "type", "subject": "batch", "ignore": "tablet,active_pct,scale"},
    ),
    "cassava": ("cassava/*.csv*", SPECTRA | {"label": "tbc", "independent": True, "ignore": "year"}),
    "gudb": ("gudb/manifest.csv", {"kind": "peaks", "rate": 250}),
    "watch": ("watch/manifest.csv", {"rate": 50, "window": 4}),
    "eeg_alcohol": ("eeg_alcohol/manifest.csv", {"rate": 256}),
    "myo": ("myo/manifest.csv", {"kind": "emg", "rate": 200, "window": 1}),
    "ssvep": ("ssvep/manifest.csv", {"kind": "eeg", "epoch": "2:4"}),
}
REPORTED = {
    "parkinsons_updrs": (
        "parkinsons_updrs/*updrs*",
        {"label": "total_UPDRS", "subject": "subject#", "ignore": "motor_UPDRS,test_time"},
    ),
    "heart_sites": ("heart_sites/*.csv", {"label": "y", "independent": True, "ignore": "site"}),
    "mayonnaise": ("mayonnaise/mayonnaise.csv", SPECTRA | {"label": "oil_type", "subject": "sample", "ignore": "set"}),
    "porkfat": ("porkfat/*.csv*", SPECTRA | {"label": "IV", "subject": "pig", "ignore": "layer"}),
    "corn": (
        "corn/*.csv*",
        SPECTRA | {"label": "oil", "subject": "sample", "ignore": "instrument,moisture,protein,starch"},
    ),
    "chf_nsr": ("chf_nsr/manifest.csv", {"kind": "rr"}),
    "daily_sports": ("daily_sports/manifest.csv", {"rate": 25}),
    "eeg_arithmetic": ("eeg_arithmetic", {"kind": "eeg", "label": "task", "window": 10}),
    "mitdb": ("mitdb/manifest.csv", {"kind": "ecg", "epoch": "-0.25:0.4", "classes": "N=N,L=N,R=N,A=S,V=V"}),
}
FAULTS = ("flat", "dead sensor", "short", "code", "one x100", "one x1000", "all x1000", "all /1000")
N_FOLDS, MOST_PLANTED = 10, 30


def planted(data, fault, columns):
    """With a fault in every row, in that row's one of `columns`. None if such data cannot have it."""
    if data.kind == "rr":  # Its unit is found from the values, so the mistake left is beats a minute.
        made = {"flat": lambda x: 0 * x + 800, "short": lambda x: x[: len(x) // 10], "all /1000": lambda x: 6e4 / x}
        return data.changed(X=stack([*map(made[fault], data.X)]), coded_normal=None) if fault in made else None
    if not data.is_signal and (fault in ("dead sensor", "short") or (data.kind == "spectra" and "one" in fault)):
        return None
    rows = [row.copy() for row in data.X]
    for row, j in zip(rows, columns, strict=True):
        if fault in ("flat", "dead sensor", "code"):
            row[... if fault == "flat" else j] = -999 * (fault == "code")
        elif fault != "short":
            row[j if "one" in fault else ...] *= {"x100": 100, "x1000": 1000, "/1000": 0.001}[fault.split()[1]]
    return data.changed(X=stack([row[:, : row.shape[1] // 10] for row in rows] if fault == "short" else rows))


def judged(domain, data):
    doubts = unusable(data)
    return domain.judge(data, doubts) | doubts.withheld, doubts.unusual


def measure(data):
    """The shares withheld and marked; then of each fault those withheld, in rows one by one and in whole files."""
    rng = np.random.default_rng(0)
    subject = np.unique(data.subjects, return_inverse=True)[1]
    fold = rng.permutation(subject.max() + 1)[subject] % N_FOLDS
    # Categories have no unit and no code, and a 0 is the same in every unit.
    measured = np.arange(len(data.columns))
    if data.kind == "table":
        measured = [j for j in measured if len(np.unique(data.X[:, j])) > 10 and np.mean(data.X[:, j] == 0) < 0.1]
    clean, caught = [], {}
    for k in np.unique(fold):
        domain, new = Domain.of(data.take(fold != k)), data.take(fold == k)
        clean += [np.column_stack(judged(domain, new.take(new.subjects == one))) for one in np.unique(new.subjects)]
        new = new.take(rng.permutation(len(new))[:MOST_PLANTED])
        for fault in FAULTS:
            for j in rng.permutation(measured)[:3]:
                known = new.take(~np.isnan(new.X[:, j])) if data.kind == "table" else new
                if (bad := planted(known, fault, [j] * len(known))) is not None:
                    alone = [judged(domain, bad.take(np.array([row])))[0][0] for row in range(len(bad))]
                    caught.setdefault(fault, []).append(np.column_stack([alone, judged(domain, bad)[0]]))
    withheld, unusual = np.concatenate(clean).mean(axis=0)
    shares = np.array([np.concatenate(caught[one]).mean(axis=0) if one in caught else [np.nan] * 2 for one in FAULTS])
    return [withheld, unusual - withheld, *shares[:, 1], *np.nanmean(shares, axis=0)[::-1]]


if __name__ == "__main__":
    lines = []
    for name, (file, options) in (TUNED if "--tuned" in sys.argv else REPORTED).items():
        data = unfool.read(next(data_folder().glob(file)), **options)
        seconds = timed(lambda data=data: judged(Domain.of(data), data))[0]
        lines.append([name, len(data), *(100 * np.array(measure(data))), 1000 * seconds])
    lines.append(["mean", "", *np.nanmean([line[2:] for line in lines], axis=0)])
    headings = ["Data", "Rows", "Withheld, %", "Marked, %", *FAULTS, "All faults", "Row by row", "ms"]
    table(headings, [["" if one != one else one for one in line] for line in lines])
