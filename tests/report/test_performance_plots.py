"""The lines that a score is read against."""

import numpy as np
import pytest
from matplotlib.figure import Figure

import unfool


def test_a_numbers_chance_line_weighs_subjects_as_its_rmse_does():
    rng = np.random.default_rng(0)
    subjects = np.repeat(np.arange(12), [200] + [3] * 11)
    labels = np.where(subjects == 0, 0.1, 5) * rng.standard_normal(len(subjects))
    data = unfool.Dataset(rng.standard_normal((len(labels), 3)), labels, subjects=subjects)
    result = unfool.evaluate(data, models="ridge", permutations=0, repeats=1)
    lines = {line.get_label(): line for line in unfool.plots.subject_scores(result, Figure().add_subplot()).lines}
    assert 1 - (result.rmse / lines["chance"].get_ydata()[0]) ** 2 == pytest.approx(result.score)
