import numpy as np

from unfool.data.dataset import Measurements
from unfool.features.catalogue import feature_set
from unfool.features.grouping import feature_groups


def test_a_set_joined_twice_keeps_its_columns_apart():
    data = Measurements(np.random.default_rng(0).standard_normal((3, 5)), kind="spectra")
    joined = feature_set("savgol+snv+savgol:derivative=2", data.kind)
    assert joined.names(data)[::5] == ["x1 (savgol 1)", "x1 (snv)", "x1 (savgol 2)"]
    assert np.concatenate(list(feature_groups(data, joined)["features"].values())).tolist() == list(range(15))
