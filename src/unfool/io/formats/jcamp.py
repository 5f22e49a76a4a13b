"""JCAMP-DX spectra."""

import io
import re
from collections.abc import Iterator
from contextlib import redirect_stdout
from pathlib import Path

import numpy as np

from unfool.errors import InputError
from unfool.io.files import extra, parsing, read_lines
from unfool.io.options import Options
from unfool.io.recording import Recording
from unfool.io.signals import spectrum

_MOST_POINTS = 4_000_000
# In the compressed forms a letter gives a number's first digit and its sign, and says what the number is.
_VALUES = dict(zip("ihgfedcba@ABCDEFGHI", range(-9, 10), strict=True))
_DIFFERENCES = dict(zip("rqponmlkj%JKLMNOPQR", range(-9, 10), strict=True))
_REPEATS = dict(zip("STUVWXYZs", range(1, 10), strict=True))


def read(path: Path, options: Options) -> Recording:
    jcamp = extra("jcamp", path)
    notes: list[str] = []
    lines = [line.partition("$$")[0].strip() for line in read_lines(path, options.encoding, notes)]
    # The library prints what it finds wrong, and carries on.
    with parsing(path, "a JCAMP-DX spectrum"), redirect_stdout(io.StringIO()):
        if any(float(line.partition("=")[2]) > _MOST_POINTS for line in lines if line.upper().startswith("##NPOINTS")):
            raise InputError(f"{path} declares over {_MOST_POINTS:,} points, which is the limit. Export fewer.")
        if not any(line.upper().startswith("##END") for line in lines):
            raise ValueError("it has no ##END")
        found = jcamp.read(list(_uncompressed(lines)))
        if "children" in found or not len(found["y"]):
            raise InputError(f"{path} holds several spectra, or none as XYDATA or XYPOINTS. Export one a file.")
        if len(found["x"]) != len(found["y"]) or not np.isfinite(found["y"]).all():
            raise ValueError(f"it has {len(found['y'])} values for {len(found['x'])} points")
    return spectrum(path, found["x"], found["y"], notes, f"{found.get('yunits', '')} over {found.get('xunits', '')}")


def _uncompressed(lines: list[str]) -> Iterator[str]:
    """With XYDATA in plain numbers. The library misreads a repeated value, and a difference followed by a value."""
    inside, check, room = False, None, _MOST_POINTS
    for number, line in enumerate(lines, 1):
        if line.startswith("##"):
            inside, check = line.upper().replace(" ", "") == "##XYDATA=(X++(Y..Y))", None
        elif inside and line and not re.search("[0-9.][Ee][-+][0-9]", line):
            values, ends_in_difference = _ordinates(line, room)
            # After a difference, the next line begins by repeating the last value.
            if check is not None and values and values[0] != check:
                raise ValueError(f"line {number} fails the check against the line before")
            new = values if check is None else values[1:]
            check, room = values[-1] if ends_in_difference else None, room - len(new)
            line = " ".join(np.format_float_positional(value, trim="-") for value in [0.0, *new])
        yield line


def _ordinates(line: str, room: int) -> tuple[list[float], bool]:
    values: list[float] = []
    step = None
    for token in re.findall(r"[^0-9.,\s][0-9.]*|[0-9.]+", line)[1:]:
        letter, digits = token[0], token[1:]
        if letter in _REPEATS:
            if len(values) + (n := int(f"{_REPEATS[letter]}{digits}") - 1) > room:
                raise ValueError(f"it repeats a value {n:,} times")
            values += [values[-1] + (step or 0) * (i + 1) for i in range(n)]
        elif letter in _DIFFERENCES:
            values.append(values[-1] + (step := float(f"{_DIFFERENCES[letter]}{digits}")))
        else:
            values.append(float(f"{_VALUES[letter]}{digits}" if letter in _VALUES else token))
            step = None
    return values, step is not None
