"""The feature sets `summary` and `counts` against tsfresh and TSFEL.

The peers compute only the features that they share with ours, on a part of the rows, and their
times are scaled up. We compute the whole set, with the correlations between channels.
"""

import warnings
from functools import partial

from harness import in_peer, table, timed

import numpy as np

RATE = 50
# (rows, channels, samples), and how many rows the peers get.
SHAPES = {"4 s windows": ((3000, 6, 200), 60), "10 min recordings": ((12, 6, 30_000), 2)}
# Per feature set and peer: our name of each measure that must agree, and a part of the peer's name for it.
SHARED = {
    ("summary", "tsfresh"): {
        "mean": "__mean",
        "q05": "q_0.05",
        "q75": "q_0.75",
        "autocorrelation_4": "lag_4",
    },
    ("summary", "TSFEL"): {"mean": "_Mean", "q50": "_Median", "iqr": "_Interquartile range", "skewness": "_Skewness"},
    ("counts", "tsfresh"): {"mean": "__mean", "peaks": "peaks__n_1"},
    ("counts", "TSFEL"): {"mean": "_Mean", "peaks": "_Positive turning points"},
}


def with_tsfresh(X, name):
    import pandas as pd
    from tsfresh import extract_features

    wanted = {"mean": None, "number_peaks": [{"n": 1}]}
    if name == "summary":
        wanted = dict.fromkeys(["mean", "standard_deviation", "skewness", "kurtosis"]) | {
            "quantile": [{"q": q} for q in (0.05, 0.25, 0.5, 0.75, 0.95)],
            "linear_trend": [{"attr": "slope"}],
            "autocorrelation": [{"lag": lag} for lag in (1, 4, 16)],
            "number_crossing_m": [{"m": 0}],
            "fft_aggregated": [{"aggtype": "centroid"}],
            "spkt_welch_density": [{"coeff": 2**octave} for octave in range(7)],
            "fourier_entropy": [{"bins": 100}],
        }
    long = pd.DataFrame(X.transpose(0, 2, 1).reshape(-1, X.shape[1])).add_prefix("c")
    long["id"] = np.repeat(np.arange(len(X)), X.shape[2])
    options = {"column_id": "id", "default_fc_parameters": wanted, "n_jobs": 0, "disable_progressbar": True}
    seconds, found = timed(partial(extract_features, long, **options), 2)
    return seconds, found.filter(regex="^c0_").to_dict("list")


def with_tsfel(X, name):
    import tsfel

    warnings.simplefilter("ignore")
    wanted = {"Mean", "Positive turning points"}
    if name == "summary":
        wanted = {"Mean", "Median", "Interquartile range", "Standard deviation", "Skewness", "Kurtosis", "Slope"}
        wanted |= {"Zero crossing rate", "Spectral centroid", "Spectral entropy", "Fundamental frequency"}
        wanted.add("ECDF Percentile")
    config = {
        domain: {feature: entry for feature, entry in features.items() if feature in wanted}
        for domain, features in tsfel.get_features_by_domain().items()
    }
    extract = partial(tsfel.time_series_features_extractor, config, [x.T for x in X], RATE, verbose=0, n_jobs=None)
    seconds, found = timed(extract, 2)
    return seconds, found.filter(regex="^0_").to_dict("list")


def peers(samples):
    functions = {"tsfresh": with_tsfresh, "TSFEL": with_tsfel}
    return {(shape, name, peer): functions[peer](X, name) for shape, X in samples.items() for name, peer in SHARED}


if __name__ == "__main__":
    from unfool.data.dataset import Measurements
    from unfool.features import Counts, Summary

    rng = np.random.default_rng(0)
    arrays = {shape: rng.standard_normal(size).cumsum(axis=2) for shape, (size, _) in SHAPES.items()}
    theirs = in_peer("main", peers, {shape: X[: SHAPES[shape][1]] for shape, X in arrays.items()})
    lines = []
    for shape, X in arrays.items():
        data, part = Measurements(X, kind="signal", rate=RATE), SHAPES[shape][1]
        for features in (Summary(), Counts(relative=0)):
            seconds, values = timed(partial(features, data))
            ours = dict(zip(features.names(data), values[:part].T, strict=True))
            times = []
            for peer in ("tsfresh", "TSFEL"):
                peer_seconds, found = theirs[shape, features.name, peer]
                for measure, ending in SHARED[features.name, peer].items():
                    [same] = [column for name, column in found.items() if name.endswith(ending)]
                    np.testing.assert_allclose(
                        ours[f"channel1 {measure}"], same, rtol=1e-8, err_msg=f"{peer} {measure}"
                    )
                times.append(peer_seconds * len(X) / part)
            lines.append([f"{features.name}, {len(X)} {shape}", seconds, *times, min(times) / seconds])
    table(["6 channels at 50 Hz", "unfool, s", "tsfresh, s", "TSFEL, s", "Ratio to the faster"], lines)
