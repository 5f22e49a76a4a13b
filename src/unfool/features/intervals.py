"""The base of the feature sets that describe beat intervals, whether given or found in an ECG or a PPG."""

from typing import ClassVar

import numpy as np

from unfool.data.beats import Beats, judge
from unfool.data.dataset import Measurements
from unfool.errors import InputError, listing
from unfool.features.base import FeatureSet
from unfool.features.measures import in_order


class IntervalFeatures(FeatureSet):
    """Named `measures` of each row's beats."""

    kinds: ClassVar[tuple[str, ...]] = ("rr", "ecg", "ppg", "multimodal", "eeg", "signal")
    measures: ClassVar[tuple[str, ...]]

    def measure(self, data: Measurements) -> np.ndarray:
        series = data.judged_beats() if data.kind == "rr" else self._detected(data)
        return np.array([self.of_series(beats) for beats in series])

    def names(self, data: Measurements) -> list[str]:
        return list(self.measures)

    def of_series(self, beats: Beats) -> np.ndarray:
        with np.errstate(divide="ignore", invalid="ignore"):
            return in_order(self.of_beats(beats), self.measures)

    def of_beats(self, beats: Beats) -> dict[str, float]:
        """Those of the measures that the series is long enough for."""
        raise NotImplementedError

    def _detected(self, data: Measurements) -> list[Beats]:
        """From the channel with most trusted intervals in each row. An ECG times beats better than a PPG."""
        from unfool.signal.detection import beat_intervals

        if (sort := next((one for one in ("ecg", "ppg") if one in data.sorts), None)) is None:
            raise InputError(
                f"The features {self.name!r} are for heart beats, and none of the channels ({listing(data.columns)}) "
                "is known to be an ECG or a PPG. Choose other --features, or give --kind ecg, ppg or rr."
            )
        if (rate := (own := data.of_sorts((sort,))).rate) is None:
            raise InputError("Finding heart beats needs the sampling rate. Give it with --rate HZ.")
        found = ([beat_intervals(x, rate, sort) for x in row] for row in own.X)
        return [judge(max(channels, key=lambda rr_ms: np.sum(rr_ms > 0))) for channels in found]
