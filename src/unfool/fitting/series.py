"""Models that take each row as a series: unfool's own, and how to tell one from outside."""

from typing import Any

from sklearn.utils.validation import check_consistent_length, validate_data

from unfool.features.minirocket import validated_series
from unfool.fitting.estimator import PathModel
from unfool.fitting.outside.parts import input_tag, parts

# Their estimators take epochs, though few say so in their tags. MNE's wrapper of linear models takes tables.
_EPOCH_PACKAGES, _EXCEPT = {"pyriemann", "mne"}, "LinearModel"


class SeriesModel(PathModel):
    takes = "series"

    def _validated(self, X: Any, y: Any = "no_validation", reset: bool = True) -> Any:
        if isinstance(y, str):
            return validated_series(self, X, reset)
        y = validate_data(self, y=y)
        X = validated_series(self, X, reset)
        check_consistent_length(X, y)
        return X, y


def input_of(estimator: Any) -> str:
    """What the estimator takes, as `PathModel.takes` says it. One from outside takes series if any part of it does."""
    if isinstance(estimator, PathModel):
        return estimator.takes
    return "series" if any(map(_asks_for_epochs, parts(estimator))) else "table"


def _asks_for_epochs(estimator: Any) -> bool:
    classes = type(estimator).__mro__
    if _EPOCH_PACKAGES & {cls.__module__.partition(".")[0] for cls in classes}:
        return _EXCEPT not in {cls.__name__ for cls in classes}
    return input_tag(estimator, "three_d_array")
