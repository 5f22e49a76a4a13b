"""What every non-linear classifier must do."""

from sklearn.utils.estimator_checks import parametrize_with_checks

from unfool.models import SVM, Forest, KernelRidge


@parametrize_with_checks([Forest(20), Forest(20, "best", bootstrap=True), SVM(), KernelRidge()])
def test_scikit_learn_contract(estimator, check):
    check(estimator)
