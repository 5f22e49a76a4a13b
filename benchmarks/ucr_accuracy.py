"""Accuracy on the UCR archive's own splits: trained on TRAIN, scored once on TEST.

Without options: MiniRocket with scikit-learn's ridge, as in its paper, averaged over seeds. With `--default`, or
with `--models NAMES`: the model that `unfool.evaluate` chooses and hands over. That takes a few minutes.
"""

import argparse

import harness

import numpy as np
import pandas as pd
from sklearn.linear_model import RidgeClassifierCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import unfool

PUBLISHED = ["MiniROCKET", "MR-Hydra", "HC2"]


def read(name, part):
    table = np.loadtxt(harness.data_folder() / "ucr" / name / f"{name}_{part}.tsv")
    return unfool.Dataset(table[:, 1:], table[:, 0].astype(int), subjects=None, kind="signal")


def as_in_the_paper(train, test, seed):
    ridge = RidgeClassifierCV(np.logspace(-3, 3, 10))
    model = make_pipeline(unfool.features.MiniRocket(random_state=seed), StandardScaler(), ridge)
    return model.fit(train.X, train.labels).score(test.X, test.labels)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--default", dest="models", action="store_const", const="auto")
    parser.add_argument("--models")
    parser.add_argument("--seeds", type=int, help="how many to average over: by default 5 for the paper's way, else 1")
    options = parser.parse_args()

    def accuracy(train, test, seed):
        if options.models is None:
            return as_in_the_paper(train, test, seed)
        return unfool.evaluate(train, options.models, permutations=0, seed=seed, test=test).test.accuracy

    folder, seeds = harness.data_folder(), range(options.seeds or (1 if options.models else 5))
    published = pd.read_csv(folder / "ucr_results" / "default_split_accuracy.csv", index_col=0)[PUBLISHED].dropna()
    # The published figures leave out the sets with missing values or unequal lengths.
    results = published[[(folder / "ucr" / name).is_dir() for name in published.index]]
    ours = [[accuracy(read(name, "TRAIN"), read(name, "TEST"), seed) for seed in seeds] for name in results.index]
    results.insert(0, f"unfool, {options.models or 'MiniRocket'}", np.mean(ours, axis=1))
    results.loc[f"mean of {len(results)}"] = results.mean()
    harness.table(["data set", *results], results.map("{:.4f}".format).itertuples())
    print("Mean by seed:", ", ".join(f"{mean:.4f}" for mean in np.mean(ours, axis=0)))
    print("Targets: MiniRocket within 0.005 of its published mean; the default at least MR-Hydra's.")


if __name__ == "__main__":
    main()
