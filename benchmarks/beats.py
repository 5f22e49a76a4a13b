"""Beat detection: MIT-BIH against sleepecg, for accuracy and speed, and pulse intervals against Empatica's own.

The rules were chosen on every other MIT-BIH record and on the first eight Empatica wearers. The rest are held out.
"""

from harness import data_folder, in_peer, table, timed

import numpy as np

RATE = 360
BEAT_CODES = list("NLRBAaJSVrFejnE/fQ?")


def mit_bih():
    """Per record: lead MLII, the other lead, the annotated beats in s, and the flutter episodes in s."""
    import wfdb

    for path in sorted((data_folder() / "mitdb").glob("*.hea")):
        record = wfdb.read_record(str(path), layout="uniform")
        notes = wfdb.read_annotations(str(path.with_suffix(".atr")))
        lead = [channel.name for channel in record.metadata.signals].index("MLII")
        x, codes, times = record.signals.values.T.copy(), np.array(list(notes.symbol)), notes.sample / RATE
        yield x[lead], x[1 - lead], times[np.isin(codes, BEAT_CODES)], np.c_[times[codes == "["], times[codes == "]"]]


def variants(first, second):
    """(name, signal, rate) of each version of a record."""
    from scipy import signal

    yield "MLII", first, RATE
    yield "Second lead", second, RATE
    yield "Inverted", -first, RATE
    for rate in (100, 128, 250, 1000):
        yield f"{rate} Hz", signal.resample_poly(first, rate, RATE, padtype="line"), rate
    yield "0.5-40 Hz", signal.sosfiltfilt(signal.butter(4, (0.5, 40), "band", fs=RATE, output="sos"), first), RATE
    size = np.median(np.ptp(first.reshape(-1, 2 * RATE), axis=1))
    for low, high in ((5, 100), (1, 10)):
        white = np.random.default_rng(0).normal(size=len(first))
        noise = signal.sosfilt(signal.butter(2, (low, high), "band", fs=RATE, output="sos"), white)
        yield f"Noise at {low}-{high} Hz, SD a tenth of the QRS", first + 0.1 * size * noise / noise.std(), RATE


def f1(found, records):
    """Pooled over records, within 100 ms, one detection to a beat, outside flutter."""
    matched = total = 0
    for ours, (_, _, marked, flutter) in zip(found, records, strict=True):
        ours, marked = (t[np.searchsorted(flutter.ravel(), t) % 2 == 0] for t in (ours, marked))
        apart = np.abs(marked[:, None] - ours)
        matched += len(np.unique(apart.argmin(axis=1)[apart.min(axis=1) <= 0.1]))
        total += len(ours) + len(marked)
    return f"{2 * matched / total:.4f}"


def sleepecg_beats(signals, rate):
    from sleepecg import detect_heartbeats

    return timed(lambda: [detect_heartbeats(x, rate, backend="c") / rate for x in signals], 5)


def coverage(rr_ms):
    return rr_ms[rr_ms > 0].sum() / np.abs(rr_ms).sum()


def electrocardiograms():
    from unfool.signal import beat_intervals, detect_beats

    def compare(signals, rate):
        ours, found = timed(lambda: [detect_beats(x, rate) / rate for x in signals], 5)
        peer, theirs = in_peer("sleepecg", sleepecg_beats, signals, rate)
        return found, theirs, peer / ours, 1000 * ours / (sum(map(len, signals)) / rate / 3600)

    records, lines = list(mit_bih()), []
    for version in zip(*(variants(*record[:2]) for record in records), strict=True):
        (name, _, rate), signals = version[0], [x for _, x, _ in version]
        found, theirs, ratio, ms = compare(signals, rate)
        scores = f1(found[::2], records[::2]), f1(found[1::2], records[1::2]), f1(theirs[1::2], records[1::2])
        kept = np.mean([coverage(beat_intervals(x, rate)) for x in signals[1::2]])
        lines.append([name, *scores, kept, ms, ratio])
    table(["MIT-BIH", "F1, chosen on", "F1, held out", "sleepecg, held out", "Kept", "ms an hour", "Speed-up"], lines)

    joined = np.concatenate([record[0] for record in records])
    lines = []
    for minutes in (1, 10, 60):
        length = 60 * RATE * minutes
        _, _, ratio, ms = compare(list(joined[: len(joined) // length * length].reshape(-1, length)), RATE)
        lines.append([minutes, ms, ratio])
    table(["Minutes a call", "ms an hour", "Speed-up"], lines)


def pulses():
    from unfool.signal import beat_intervals

    folders, lines = sorted(path.parent for path in data_folder().glob("stress_predict/*/BVP.csv")), []
    for name, group in (("Chosen on", folders[:8]), ("Held out", folders[8:])):
        shares, errors = [], []
        for folder in group:
            x = np.loadtxt(folder / "BVP.csv", skiprows=2)
            their_ends, theirs = np.loadtxt(folder / "IBI.csv", skiprows=1, delimiter=",").T
            rr_ms = beat_intervals(x, 64, "ppg")
            apart = np.abs(their_ends[:, None] - np.cumsum(np.abs(rr_ms))[rr_ms > 0] / 1000)
            shared = apart.min(axis=1) < 0.25
            errors += [*np.abs(rr_ms[rr_ms > 0][apart.argmin(axis=1)] - 1000 * theirs)[shared]]
            shares.append([coverage(rr_ms), theirs.sum() * 64 / len(x), shared.mean()])
        lines.append([name, *np.mean(shares, axis=0), np.median(errors), np.mean(np.less(errors, 50))])
    table(["Wrist PPG", "Kept", "Kept by Empatica", "Of theirs, also ours", "Median error, ms", "Within 50 ms"], lines)


if __name__ == "__main__":
    electrocardiograms()
    pulses()
