"""HRV measures against NeuroKit2. With --write, this also renews the tests' reference values."""

import json
import sys

from harness import ROOT, in_peer, table, timed

import numpy as np

# Our name: NeuroKit2's, and the relative tolerance. Spectra and DFA differ in their windows and boxes.
SAME = {
    "mean_nn_ms": "MeanNN",
    "median_nn_ms": "MedianNN",
    "min_nn_ms": "MinNN",
    "max_nn_ms": "MaxNN",
    "sdnn_ms": "SDNN",
    "iqr_nn_ms": "IQRNN",
    "cvnn": "CVNN",
    "rmssd_ms": "RMSSD",
    "sdsd_ms": "SDSD",
    "cvsd": "CVSD",
    "sd1_ms": "SD1",
    "sd2_ms": "SD2",
    "sd1_sd2": "SD1SD2",
    "sample_entropy": "SampEn",
}
MEASURES = {ours: (theirs, 1e-9) for ours, theirs in SAME.items()} | {
    "pnn50_pct": ("pNN50", 0.01),
    "pnn20_pct": ("pNN20", 0.01),
    "lf_ms2": ("LF", 0.1),
    "hf_ms2": ("HF", 0.1),
    "dfa_alpha1": ("DFA_alpha1", 0.1),
}


def neurokit(series):
    import warnings

    import neurokit2 as nk

    def measure(rr_ms):
        given = {"RRI": rr_ms, "RRI_Time": np.cumsum(rr_ms) / 1000}
        found = nk.hrv_time(given).iloc[0].to_dict()
        found |= nk.hrv_frequency(given, normalize=False, interpolation_rate=4).iloc[0].to_dict()
        # hrv_nonlinear adds many measures that we lack, so it is kept out of the timing.
        found["HRV_SampEn"] = nk.entropy_sample(rr_ms, dimension=2, tolerance=0.2 * np.std(rr_ms, ddof=1))[0]
        found["HRV_DFA_alpha1"] = nk.fractal_dfa(rr_ms, scale=np.arange(4, 17))[0]
        return found

    warnings.simplefilter("ignore")
    seconds, found = timed(lambda: [measure(rr_ms) for rr_ms in series], 2)
    for rr_ms, measures in zip(series, found, strict=True):
        poincare = nk.hrv_nonlinear({"RRI": rr_ms, "RRI_Time": np.cumsum(rr_ms) / 1000}).iloc[0]
        measures |= {name: poincare[name] for name in ("HRV_SD1", "HRV_SD2", "HRV_SD1SD2")}
    return seconds, [{name[4:]: float(value) for name, value in one.items()} for one in found], nk.__version__


def main():
    from unfool.data.simulate.hearts import heart_study
    from unfool.features import hrv

    lines = []
    for seconds in (300, 1200):
        study = heart_study(n_subjects=12, repeats=1, seconds=seconds, seed=1)
        series = [rr_ms for rr_ms in study.X if hrv(rr_ms)["ectopic_pct"] == 0][:3]
        ours, found = timed(lambda series=series: [hrv(rr_ms) for rr_ms in series])
        peer, expected, version = in_peer("main", neurokit, series)
        cases = [
            {"rr_ms": rr_ms.tolist(), "measures": {name: (one[key], gap) for name, (key, gap) in MEASURES.items()}}
            for rr_ms, one in zip(series, expected, strict=True)
        ]
        for case, one in zip(cases, found, strict=True):
            for name, (value, tolerance) in case["measures"].items():
                assert abs(one[name] - value) <= tolerance * abs(value), (name, one[name], value)
        if "--write" in sys.argv and seconds == 300:
            (ROOT / "tests/reference/hrv.json").write_text(json.dumps({"neurokit2": version, "cases": cases}))
        lines.append([f"{seconds // 60} min", 1000 * ours / len(series), 1000 * peer / len(series), peer / ours])
    table(["HRV of one recording", "unfool, ms", "NeuroKit2, ms", "Ratio"], lines)


if __name__ == "__main__":
    main()
