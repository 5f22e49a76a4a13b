"""Classifiers and transformers: scikit-learn estimators, thin over `unfool.core`."""

from unfool.lazy import exports

_HOMES = {
    "Search": "base",
    "Constant": "linear",
    "LDA": "linear",
    "Ridge": "linear",
    "PCR": "projections",
    "PLS": "projections",
    "CPPLS": "projections",
    "PCRLDA": "latent",
    "PLSLDA": "latent",
    "CPPLSLDA": "latent",
    "PLSDA": "plsda",
    "SIMCA": "simca",
    "KNN": "neighbours",
    "MiniRocketClassifier": "rocket",
    "RocketClassifier": "rocket",
    "QDA": "quadratic",
    "Polynomial": "polynomial",
    "KernelRidge": "kernel_ridge",
    "SVM": "svm",
    "Forest": "forest",
    "EvidenceMLP": "network",
    "MixtureClassifier": "mixture",
    "SubsetSearch": "subsets",
}
__all__ = list(_HOMES)
__getattr__ = exports(__name__, _HOMES)
