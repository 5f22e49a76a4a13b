import numpy as np
import pytest

from unfool.evaluation import metrics
from unfool.evaluation.design import Design


def test_worked_examples():
    design = Design.of(np.tile([0, 1], 5), np.repeat(np.arange(5), 2))
    recalls = np.array([0.9, 0.7, 0.8, 0.8, 1, 0.6, 0.6, 0.5, 0.9, 0.9])
    assert metrics.score(design, recalls) == pytest.approx(0.77)
    assert metrics.between_subjects(design, recalls)[0] == pytest.approx(0.0034)
    assert metrics.interval(design, recalls) == pytest.approx((0.4807, 0.9371), abs=1e-4)
    one_label = Design.of(np.repeat([0, 1], 5), np.arange(10))
    assert metrics.interval(one_label, np.ones(10)) == pytest.approx((0.7309, 1), abs=1e-4)
