"""JCAMP-DX spectra."""

import io
from contextlib import redirect_stdout
from pathlib import Path

import numpy as np

from unfool.data.readers.files import extra, parsing, read_text
from unfool.data.readers.options import Options
from unfool.data.readers.recording import Recording
from unfool.data.readers.signals import spectrum
from unfool.errors import InputError

_MOST_POINTS = 10**7


def read(path: Path, options: Options) -> Recording:
    jcamp, notes = extra("jcamp", path), []  # type: ignore[var-annotated]
    lines = [line.partition("$$")[0].strip() + "\n" for line in read_text(path, notes).splitlines()]
    # The library prints the checks that fail, and carries on.
    with parsing(path, "a JCAMP-DX spectrum"), redirect_stdout(io.StringIO()) as complaints:
        if any(float(line.partition("=")[2]) > _MOST_POINTS for line in lines if line.upper().startswith("##NPOINTS")):
            raise InputError(f"{path} declares over {_MOST_POINTS:,} points, which is the limit. Export fewer.")
        if not any(line.upper().startswith("##END") for line in lines):
            raise ValueError("it has no ##END")
        found = (getattr(jcamp, "read", None) or jcamp.jcamp_read)(lines)
        if "children" in found or not len(found["y"]):
            raise InputError(f"{path} holds several spectra, or none as XYDATA or XYPOINTS. Export one a file.")
        failed = [line for line in complaints.getvalue().splitlines() if not line.startswith("X-Check")]
        if failed or len(found["x"]) != len(found["y"]) or not np.isfinite(found["y"]).all():
            raise ValueError(failed[0] if failed else "its values do not fit its axis")
    return spectrum(path, found["x"], found["y"], notes, f"{found.get('yunits', '')} over {found.get('xunits', '')}")
