"""One nearest neighbour against the UCR archive's own table of test errors."""

from harness import data_folder, table

import numpy as np
import pandas as pd

from unfool.distances import search_window
from unfool.models import KNN


def read(name, part):
    values = np.loadtxt(data_folder() / "ucr" / name / f"{name}_{part}.tsv")
    return values[:, 1:], values[:, 0]


def main():
    summary = pd.read_csv(data_folder() / "ucr_results" / "DataSummary.csv", dtype=str, index_col="Name")
    summary = summary.rename(columns=str.strip, index=str.strip)
    lines, n_same = [], 0
    for name in sorted(folder.name for folder in (data_folder() / "ucr").iterdir() if folder.is_dir()):
        (X, labels), (X_test, truth) = read(name, "TRAIN"), read(name, "TEST")
        if np.isnan(X).any() or np.isnan(X_test).any():
            continue
        window = search_window(X, labels)
        models = [KNN(), KNN(metric="dtw", radius=window.radius), KNN(metric="dtw")]
        ours = [f"{1 - model.fit(X, labels).score(X_test, truth):.4f}" for model in models]
        ours[1] += f" ({window.percent})"
        published = [
            " ".join(cell.split()) for cell in summary.loc[name, ["ED (w=0)", "DTW (learned_w)", "DTW (w=100)"]]
        ]
        cells = list(zip(ours, published, strict=True))
        n_same += sum(a == b for a, b in cells)
        lines.append([name, *(a if a == b else f"**{a}**, published {b}" for a, b in cells)])
    table(["Set", "Euclidean", "DTW, learned window (%)", "DTW, no band"], lines)
    print(f"{n_same} of {3 * len(lines)} cells are as published.")


if __name__ == "__main__":
    main()
