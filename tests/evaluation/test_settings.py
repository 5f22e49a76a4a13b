import numpy as np
import pytest

from unfool import evaluate
from unfool.data.dataset import Dataset
from unfool.errors import InputError
from unfool.evaluation.error_curve import error_curve
from unfool.models import CPPLSLDA, KNN, LDA, PLSDA, SIMCA, Constant, Ridge, Search


def separable(n_subjects):
    subjects = np.repeat(np.arange(n_subjects), 3)
    labels = subjects % 2
    X = np.random.default_rng(0).normal(size=(len(labels), 3)) + 5 * labels[:, None]
    return Dataset(X, labels=labels, subjects=subjects)


@pytest.mark.parametrize("n_subjects", [12, 40])
def test_one_setting_is_tested_on_a_single_labelling(n_subjects):
    result = evaluate(separable(n_subjects), models={"lda": LDA()}, permutations=40)
    assert result.p_value < 0.1


@pytest.mark.parametrize(
    ("model", "grid"),
    [
        (LDA(), {"scale": [True, False]}),
        (Ridge(), {"alpha": [1, 2]}),
        (Constant(), {"prior": ["uniform"]}),
        (CPPLSLDA(), {"power": [0.1, 0.9]}),
        (PLSDA(), {"components": [1, 2]}),
        (KNN(), {"n_neighbours": [1, 3]}),
    ],
)
def test_a_search_refuses_a_parameter_that_it_would_ignore(model, grid):
    with pytest.raises(InputError, match="cannot vary"):
        evaluate(separable(12), models={"model": Search(model, grid)}, permutations=0)


def test_an_error_curve_needs_a_number_of_components():
    with pytest.raises(InputError, match="with components"):
        error_curve(SIMCA(), separable(12))
