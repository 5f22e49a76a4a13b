"""Values near the ends of what a float holds give a result, or a message that names them."""

import numpy as np
import pandas as pd
import pytest
from support import run, study, validated

import unfool


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("value", [1e29, -1e100])
def test_a_wild_cell_does_not_stop_the_choice(value):
    data = study(6, 2, effect=3)
    data.X[3, 1] = value
    assert validated(data, ["lda", "qda", "kernel-ridge"], folds=3).score > 0.8


@pytest.mark.parametrize(
    ("labels", "message"), [(np.arange(30) * 1e-200, "too small"), ([*range(29), 9.9e37], "Row 30 .*too large")]
)
def test_extreme_labels_are_refused(labels, message):
    with pytest.raises(unfool.InputError, match=message):
        unfool.Dataset(np.eye(30), labels, subjects=None, outcome="number")
    unfool.Dataset(np.eye(30), np.arange(30) * 1e100, subjects=None, outcome="number")


@pytest.mark.parametrize("kind", ["table", "spectra", "signal"])
def test_a_cell_beside_which_the_others_vanish_is_named(kind):
    X = np.random.default_rng(0).normal(size=(12, 20))
    for scale in (0, 1e-100, 1e100):
        unfool.Dataset(X * scale, np.arange(12) % 2, subjects=None, kind=kind).require_squarable()
    with pytest.raises(unfool.InputError, match="too small"):
        unfool.evaluate(unfool.Dataset(X * 1e-200, np.arange(12) % 2, subjects=None, kind=kind))
    X[3, 1] = -1e100
    with pytest.raises(unfool.InputError, match=r"Row 4 holds a value of size 1e\+100"):
        unfool.evaluate(unfool.Dataset(X, np.arange(12) % 2, subjects=None, kind=kind))


@pytest.mark.parametrize("command", ["simca", "inspect"])
def test_other_commands_name_the_cell(command):
    data = study(6, 2)
    data.X[3, 1] = 1e300
    pd.DataFrame(data.X).add_prefix("x").assign(subject=data.subjects, label=data.labels).to_csv("t.csv", index=False)
    assert "1e+300 in 'x1'" in run(command, "t.csv", "--out", "out", status=2)
