"""Simulated recordings in which a device wrote -999 for a missing value."""

import numpy as np
import pandas as pd
import pytest

import unfool
from unfool.data.notes import ValuesLeftOut


@pytest.mark.parametrize(("kind", "first"), [("signal", "time"), ("spectra", "nm")])
def test_a_code_in_a_recording_is_missing(write, kind, first):
    X = np.random.default_rng(0).normal(size=(2, 50)).round(3)
    X[1, 7], X[0, 9] = -999, 98.6
    for n, values in enumerate(X):
        write(f"{n}.csv", pd.DataFrame({first: np.arange(50) / 10, "v": values}).to_csv(index=False))
    data = unfool.read(write("manifest.csv", "file,subject,label\n0.csv,a,x\n1.csv,b,y\n"), kind=kind)
    np.testing.assert_array_equal(data.X.reshape(X.shape), np.where(X == -999, np.nan, X))
    assert any(isinstance(note, ValuesLeftOut) and "(1 of 2 recordings)" in note for note in data.notes)
