"""Values near the ends of what a float holds give a result, or a message that names them."""

import numpy as np
import pytest
from support import study, validated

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
