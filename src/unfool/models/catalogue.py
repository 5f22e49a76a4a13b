"""Models by name. Each is a function from a `Shape` to the `Search` that suits it."""

from pkgutil import resolve_name

from unfool.fitting.estimator import Search, Shape

_CLASSIFIERS = {
    "constant": "linear:constant_search",
    "lda": "linear:lda_search",
    "ridge": "linear:ridge_search",
    "pcr-lda": "latent:pcr_search",
    "pls-lda": "latent:pls_search",
    "cppls-lda": "latent:cppls_search",
    "pls-da": "plsda:plsda_search",
    "simca": "simca:simca_search",
    "naive-bayes": "naive_bayes:naive_bayes_search",
    "qda": "quadratic:qda_search",
    "polynomial": "polynomial:polynomial_search",
    "kernel-ridge": "kernel_ridge:kernel_ridge_search",
    "landmark-ridge": "landmarks:landmark_ridge_search",
    "svm": "svm:svm_search",
    "forest": "forest:forest_search",
    "bayes-mlp": "network:network_search",
    "mixture": "mixture:mixture_search",
    "subset": "subsets:subset_search",
    "knn": "neighbours:knn_search",
    "dtw": "neighbours:dtw_search",
    "erp": "neighbours:erp_search",
    "tquest": "neighbours:tquest_search",
    "minirocket": "rocket:minirocket_search",
    "rocket": "rocket:rocket_search",
    "csp": "csp:csp_search",
    "xdawn": "xdawn:xdawn_search",
}
_REGRESSORS = {
    "constant": "regression:mean_search",
    **{name: f"regression:{name}_search" for name in ("ridge", "pls", "pcr", "cppls")},
    **{
        name: _CLASSIFIERS[name]
        for name in ("kernel-ridge", "landmark-ridge", "forest", "knn", "dtw", "erp", "tquest", "minirocket", "rocket")
    },
}
MODELS = {"class": _CLASSIFIERS, "number": _REGRESSORS}
# These take each row as a series, whatever features the others get.
SERIES_MODELS = ("dtw", "erp", "tquest", "minirocket", "rocket", "xdawn")
INPUTS = dict.fromkeys(SERIES_MODELS, "series") | {"csp": "covariances"}  # as `PathModel.takes`; by default "table"


def named_search(name: str, shape: Shape) -> Search:
    return resolve_name(f"unfool.models.{(_REGRESSORS if shape.of_number else _CLASSIFIERS)[name]}")(shape)
