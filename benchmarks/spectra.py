"""What the default gains from its corrections for Raman spectra, and what despiking removes and spares."""

from unittest.mock import patch

from harness import data_folder, table, timed

import numpy as np

import unfool
from unfool.core.series.spikes import spikes
from unfool.evaluation import defaults
from unfool.evaluation.design import Design
from unfool.evaluation.nested import Plan, nested
from unfool.evaluation.parallel.workers import Workers
from unfool.evaluation.questions import Question

SEEDS = range(20, 25)  # The corrections were chosen on lower ones.


def amounts(seed, **nuisances):
    data = unfool.simulate.raman_study(seed=seed, **nuisances)
    return data.changed(labels=data.meta["amount"].to_numpy(), outcome="number")


def pork(label):
    return unfool.read(data_folder() / "porkfat/porkfat.csv", label=label, subject="pig", kind="spectra")


STUDIES = {
    "Simulated, two classes": lambda seed: unfool.simulate.raman_study(effect=0.25, seed=seed),
    "Simulated, an amount": amounts,
    "The same without cosmic rays": lambda seed: amounts(seed, spikes=0),
    "The same with them, and six times the fluorescence": lambda seed: amounts(seed, fluorescence=30),
    "Pork fat, iodine value": lambda seed: pork("IV"),
    "Pork fat, layer": lambda seed: pork("layer"),
}


def validated(data, seed):
    question, plan = Question.of(data, Design.of_data(data)), Plan("auto", "auto", None, 1, None, None, seed)
    return timed(lambda: nested(data, question, plan, Workers(1)).result.score, repeats=1)[::-1]


def scores():
    for name, study in STUDIES.items():
        ours = [validated(study(seed), seed) for seed in SEEDS]
        with patch.object(defaults, "_like_raman", lambda X: False):
            plain = [validated(study(seed), seed) for seed in SEEDS]
        yield [name, *("{:.2f} ({:.1f} s)".format(*np.mean(runs, axis=0)) for runs in (plain, ours))]


def despiking():
    rng = np.random.default_rng(0)
    noise, offsets = rng.normal(size=(2000, 200)), np.arange(200) - 100 - rng.random((2000, 1))
    shapes = {f"Gaussian band, {width} points wide": 2 ** -((2 * offsets / width) ** 2) for width in (2, 2.5, 3)}
    shapes["Lorentzian band, 2 points wide"] = 1 / (1 + offsets**2)
    for width in (1, 2, 3):
        ray = rng.uniform(0.1, 1, (2000, width))
        shapes[f"Ray of {width}"] = np.pad(ray / ray.max(axis=1, keepdims=True), [(0, 0), (100, 100 - width)])
    for name, shape in shapes.items():
        yield [name, *(f"{spikes(noise + height * shape, 3, 6).any(axis=1).mean():.1%}" for height in (15, 50, 1000))]


if __name__ == "__main__":
    table(["Taken for a spike, at a height in noise sds of", "15", "50", "1,000"], list(despiking()))
    table(["Data", "Near-infrared corrections", "Raman corrections"], list(scores()))
