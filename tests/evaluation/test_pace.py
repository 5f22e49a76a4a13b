import re
import warnings
from types import SimpleNamespace

import numpy as np
import pytest
from sklearn.naive_bayes import GaussianNB
from support import study

import unfool

OPTIONS = {"permutations": 9, "folds": 4, "repeats": 2, "n_jobs": 1}


class Counted(GaussianNB):
    n_fits = 0

    def fit(self, X, y):
        Counted.n_fits += 1
        return super().fit(X, y)


def evaluate(monkeypatch, seconds_per_fit, progress=None):
    """By a clock that only fits move."""
    Counted.n_fits = 0
    clock = SimpleNamespace(perf_counter=lambda: Counted.n_fits * seconds_per_fit)
    monkeypatch.setattr("unfool.evaluation.pace.time", clock)
    return unfool.evaluate(study(), {"mine": Counted()}, **OPTIONS, progress=progress)


def test_the_warning_comes_after_one_fit(monkeypatch):
    with warnings.catch_warnings(action="error"), pytest.raises(UserWarning, match=r"mine on raw.*permutations=0"):
        evaluate(monkeypatch, 30)
    assert Counted.n_fits == 1


def test_the_forecast_is_right_and_changes_nothing(monkeypatch):
    fits_before = {}
    with pytest.warns(UserWarning, match="is slow") as caught:
        slow = evaluate(monkeypatch, 30, lambda stage, *_: fits_before.setdefault(stage, Counted.n_fits))
    n_fits, minutes = map(int, re.search(r"about (\d+) fits.*about (\d+) minutes", str(caught[0].message)).groups())
    assert n_fits == fits_before["Fitting the final model"] - 1 == 2 * minutes
    with warnings.catch_warnings(action="error"):
        quick = evaluate(monkeypatch, 0.001)
    np.testing.assert_array_equal(slow.held_out, quick.held_out)
    assert slow.notes == quick.notes
