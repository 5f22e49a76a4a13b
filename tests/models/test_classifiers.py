"""What every non-linear classifier must do."""

from sklearn.utils.estimator_checks import parametrize_with_checks

from unfool.models import QDA, SVM, EvidenceMLP, Forest, KernelRidge, MixtureClassifier


@parametrize_with_checks(
    [Forest(20), Forest(20, "best", bootstrap=True), SVM(), KernelRidge(), QDA(), MixtureClassifier(), EvidenceMLP(3)]
)
def test_scikit_learn_contract(estimator, check):
    check(estimator)
