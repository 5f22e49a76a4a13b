"""Beat intervals from sports watches: Polar HRM and Garmin FIT."""

import re
from pathlib import Path

import numpy as np

from unfool.errors import InputError
from unfool.io.files import extra, parsing, read_lines
from unfool.io.options import Options
from unfool.io.recording import Recording

_RR_MODE = "238"


def read_hrm(path: Path, options: Options) -> Recording:
    notes: list[str] = []
    lines = read_lines(path, options.encoding, notes)
    mode = next((line.partition("=")[2].strip() for line in lines if line.startswith("Interval=")), None)
    if mode is None or "[HRData]" not in lines:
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
    return Recording(path, "rr", np.array(values, dtype=float), notes=notes)


def read_fit(path: Path, options: Options) -> Recording:
    """Each `hrv` message holds up to five intervals in s. A pause of the timer without any becomes a gap."""
    fit = extra("fitdecode", path)
    values: list[float] = []
    stopped = None
    with (
        parsing(path, "a FIT file"),
        fit.FitReader(str(path), check_crc=fit.CrcCheck.RAISE, error_handling=fit.ErrorHandling.IGNORE) as frames,
    ):
        for message in (frame for frame in frames if frame.frame_type == fit.FIT_FRAME_DATA):
            if message.name == "hrv":
                times = message.get_value("time", fallback=None)
                if new := [1000 * t for t in (times if isinstance(times, tuple) else [times]) if t is not None]:
                    values += new
                    stopped = None
            elif message.name == "event" and message.get_value("event", fallback=None) == "timer":
                now = message.get_raw_value("timestamp", fallback=None)
                if message.get_value("event_type", fallback=None) != "start":
                    stopped = stopped or now
                elif values and stopped and now and now > stopped:
                    values.append(-1000.0 * (now - stopped))
                    stopped = None
    if not values:
        raise InputError(f"{path} holds no beat intervals. Turn on 'Log HRV' on the device, and use a chest strap.")
    return Recording(path, "rr", np.array(values))
