"""Accuracy on the UCR archive's own splits: trained on TRAIN, scored once on TEST.

By default the model that `unfool.evaluate` hands over with `metric="accuracy"`. `--models paper` is MiniRocket with
scikit-learn's ridge, as in its paper.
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
# Whole families, drawn at random before the default was last tuned. Its relatives FaceAll and FaceFour were not used.
SET_ASIDE = ("ACSF1", "BME", "Car", "ECGFiveDays", "FacesUCR", "Haptics", "HouseTwenty", "MedicalImages", "PowerCons")
SET_ASIDE += ("UMD", "Worms", "WormsTwoClass")


def read(folder, part):
    table = np.loadtxt(next(folder.glob(f"*_{part}.tsv*")))
    return unfool.Dataset(table[:, 1:], table[:, 0].astype(int), subjects=None, kind="signal")


def as_in_the_paper(train, test, seed):
    ridge = RidgeClassifierCV(np.logspace(-3, 3, 10))
    model = make_pipeline(unfool.features.MiniRocket(random_state=seed), StandardScaler(), ridge)
    return model.fit(train.X, train.labels).score(test.X, test.labels)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--models", default="auto")
    parser.add_argument("--seeds", type=int, default=3, help="how many to average over")
    options = parser.parse_args()

    def accuracies(folder):
        train, test = read(folder, "TRAIN"), read(folder, "TEST")
        for seed in range(options.seeds):
            if options.models == "paper":
                yield as_in_the_paper(train, test, seed)
            else:
                result = unfool.evaluate(train, options.models, permutations=0, seed=seed, metric="accuracy", test=test)
                yield result.test.accuracy

    data = harness.data_folder()
    # The published figures leave out the sets with missing values or unequal lengths.
    published = pd.read_csv(data / "ucr_results" / "default_split_accuracy.csv", index_col=0)[PUBLISHED].dropna()
    folders = {
        one.name: one for one in sorted([*data.glob("ucr/*"), *data.glob("ucr_more/*")]) if one.name in published.index
    }
    by_seed = pd.DataFrame({name: [*accuracies(folder)] for name, folder in folders.items()}).T
    results = pd.concat([by_seed.mean(axis=1).rename("unfool"), published], axis=1, join="inner")
    harness.table(["Data set", *results], results.map("{:.3f}".format).itertuples())
    parts = {part: [name for name, one in folders.items() if one.parent.name == part] for part in ("ucr", "ucr_more")}
    lines = [
        [
            title,
            len(names),
            *results.loc[names].mean().map("{:.4f}".format),
            by_seed.loc[names].mean().round(4).tolist(),
        ]
        for title, names in (parts | {"Set aside": list(SET_ASIDE)}).items()
    ]
    harness.table(["Mean", "Sets", *results, "unfool by seed"], lines)


if __name__ == "__main__":
    main()
