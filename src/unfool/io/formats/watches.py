"""Beat intervals from sports watches: Polar HRM and Garmin FIT."""

import re
from pathlib import Path

import numpy as np

from unfool.errors import InputError
from unfool.io.files import extra, parsing, read_lines
from unfool.io.options import Options
from unfool.io.recording import Recording

_RR_MODE = "238"
_TIMED = ("record", "event")  # Laps and summaries may be written out of order.
_FIRST_DATE = 0x10000000  # A lower FIT time counts from when the device was switched on.
_SHORTEST_DROPOUT_MS = 3000  # Stamps are in whole seconds, and a beat is written a second or two late.
_LOOK_AHEAD = 10


def read_hrm(path: Path, options: Options) -> Recording:
    notes: list[str] = []
    lines = read_lines(path, options.encoding, notes)
    params = {key.strip(): value.strip() for key, _, value in (line.partition("=") for line in reversed(lines))}
    if (mode := params.get("Interval")) is None or "[HRData]" not in lines:
        raise InputError(f"{path} lacks the Interval or [HRData] of a Polar HRM file. Export or copy it again.")
    if mode != _RR_MODE:
        raise InputError(f"{path} holds heart rates (Interval={mode[:9]}), not beat intervals. Record in R-R mode.")
    first, values = lines.index("[HRData]") + 1, []
    for number, line in enumerate(lines[first:], first + 1):
        if line.startswith("["):
            break
        if line and not re.fullmatch(r"[0-9]{1,9}", line.split()[0]):
            raise InputError(f"{path}, line {number} holds {line[:40]!r}, which is not an interval in ms. Correct it.")
        values += line.split()[:1]
    rr_ms = np.array(values, dtype=float)
    # The first interval starts this many ms after the stopwatch.
    if re.fullmatch(r"[1-9][0-9]{0,8}", delay := params.get("StartDelay", "")) and len(rr_ms):
        rr_ms = np.append(-float(delay), rr_ms)
    return Recording(path, "rr", rr_ms, notes=notes)


def read_fit(path: Path, options: Options) -> Recording:
    """Each `hrv` message holds up to five intervals in s, and no time. That is in the messages around it."""
    fit = extra("fitdecode", path)
    rr_ms: list[float] = []
    stamps: list[tuple[int, float]] = []
    with (
        parsing(path, "a FIT file"),
        fit.FitReader(str(path), check_crc=fit.CrcCheck.RAISE, error_handling=fit.ErrorHandling.IGNORE) as frames,
    ):
        for message in (frame for frame in frames if frame.frame_type == fit.FIT_FRAME_DATA):
            if message.name == "hrv":
                times = message.get_value("time", fallback=None)
                rr_ms += [1000 * t for t in (times if isinstance(times, tuple) else [times]) if t is not None]
            elif message.name in _TIMED and isinstance(now := message.get_raw_value("timestamp", fallback=None), int):
                stamps.append((len(rr_ms), now))
    if not rr_ms:
        raise InputError(f"{path} holds no beat intervals. Turn on 'Log HRV' on the device, and use a chest strap.")
    stamps = [stamp for stamp in stamps if stamp[1] >= _FIRST_DATE] or stamps
    values = _on_the_clock(np.array(rr_ms), stamps) if stamps else np.array(rr_ms)
    notes = ["Gaps were found from the watch's clock."] if len(values) > len(rr_ms) else []
    return Recording(path, "rr", values, notes=notes)


def _on_the_clock(rr_ms: np.ndarray, stamps: list[tuple[int, float]]) -> np.ndarray:
    """With a gap wherever the beats fall behind the session's time for good: a late start, a dropout or a pause.

    `stamps` has how many intervals had been written at each time in s. Some watches write them all at the end.
    """
    latest = dict(stamps) | {len(rr_ms): stamps[-1][1]}
    written = np.array(list(latest))
    behind = 1000.0 * (np.array(list(latest.values())) - stamps[0][1]) - np.append(0, np.cumsum(rr_ms))[written]
    gaps, explained = {}, 0.0
    for i, at in enumerate(written[:-1].tolist()):
        least = behind[i : i + _LOOK_AHEAD].min()
        if least - explained > _SHORTEST_DROPOUT_MS:
            gaps[at] = explained - least
        explained = least if at in gaps else min(explained, least)
    return np.insert(rr_ms, list(gaps), list(gaps.values())) if gaps else rr_ms
