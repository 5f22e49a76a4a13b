"""Spectra as instruments save them: Bruker OPUS, Galactic SPC, Thermo OMNIC, PerkinElmer SP and Renishaw WDF."""

import glob
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np

from unfool.errors import InputError, count, listing
from unfool.io import size_limits
from unfool.io.files import extra, parsing, require_file, suffix
from unfool.io.isolated import isolated
from unfool.io.options import Options
from unfool.io.recording import Recording
from unfool.io.signals import spectrum

_EXPORT = "JCAMP-DX or CSV"
# OPUS keeps each step from the interferogram to the result. These are results, and then the sample's single beam.
_OPUS_BLOCKS = ("a", "atr", "logr", "km", "ra", "t", "r", "pas", "e", "pw", "sm")
# Every maker spells these differently, and spectra of one study must agree in them.
_UNITS = {
    **dict.fromkeys(("WN", "XWAVEN", "XRAMANS", "cm^-1"), "1/CM"),
    **dict.fromkeys(("XNMETR", "nm"), "NANOMETERS"),
    **dict.fromkeys(("MI", "XUMETR", "um"), "MICROMETERS"),
    **dict.fromkeys(("a", "YABSRB", "absorbance"), "ABSORBANCE"),
    **dict.fromkeys(("t", "YTRANS"), "TRANSMITTANCE"),
    **dict.fromkeys(("r", "YREFLEC"), "REFLECTANCE"),
    **dict.fromkeys(("km", "YKMONK", "Kubelka-Munk"), "KUBELKA-MUNK"),
    **dict.fromkeys(("sm", "single beam"), "SINGLE BEAM"),
    "transmittance": "PERCENT TRANSMITTANCE",
    "reflectance": "PERCENT REFLECTANCE",
}


class _Found(NamedTuple):
    axis: np.ndarray
    values: np.ndarray  # (point,) or (spectrum, point)
    x_unit: str = ""
    y_unit: str = ""
    notes: tuple[str, ...] = ()


@dataclass(eq=False)
class Spectra(Recording):
    """A map or a series: each of `rows` is a row of the study. `values` is the first."""

    rows: tuple[np.ndarray, ...] = ()

    def pieces(self, start: float = 0, end: float = np.inf) -> list[np.ndarray]:
        return super().pieces(start, end) and list(self.rows)


def read(path: Path, options: Options) -> Recording:
    what, parse, module = _FORMATS.get(suffix(path), _FORMATS[".0"])
    extra(module, path)
    size_limits.require_room(path, require_file(path), copies=8)
    with parsing(path, what, _EXPORT):
        found = isolated(parse, path, module)
        axis, rows = np.asarray(found.axis, dtype=float), np.atleast_2d(np.asarray(found.values, dtype=float))
        if not rows.size or rows.shape[1:] != axis.shape or np.isinf(rows).any():
            raise ValueError(f"its values do not fit its {count(axis.size, 'point')}")
    known = found.x_unit in _UNITS and found.y_unit in _UNITS
    unit = f"{_UNITS[found.y_unit]} over {_UNITS[found.x_unit]}" if known else ""
    first = spectrum(path, axis, rows[0], list(found.notes), unit)
    if len(rows) == 1:
        return first
    first.notes.append("Each of the file's spectra is a row.")
    return Spectra(**vars(first), rows=tuple(rows))


def _opus(path: Path) -> _Found:
    from brukeropus import read_opus

    file = read_opus(str(path))
    if not file.all_data_keys:
        raise ValueError("no data were found in it")
    if not (key := next((key for key in _OPUS_BLOCKS if key in file.all_data_keys), "")):
        labels = listing(getattr(file, key).label for key in file.all_data_keys)
        raise InputError(f"{path} holds no spectrum of a sample, only {labels}. Compute one in OPUS, and save it.")
    block = getattr(file, key)
    return _Found(block.x, block.y, block.params.dxu, key, (f"Of the OPUS file's blocks, {block.label!r} was read.",))


def _spc(path: Path) -> _Found:
    from spc_io import SpcRaw

    with path.open("rb") as file:
        if file.read(2)[1:] != b"K":
            raise ValueError("it is not in the GRAMS format of 1996; Shimadzu's and older files share the ending")
        file.seek(0)
        spc = SpcRaw.from_bytes_io(file)
    header, flags = spc.main_header, spc.main_header.ftflgs
    if flags.TXYXYS:
        axis = spc.subs[0].xarray
        if not all(np.array_equal(sub.xarray, axis) for sub in spc.subs):
            raise InputError(
                f"{path} holds {len(spc.subs):,} spectra that each have their own axis, as lists of peaks do. Export "
                "them on one axis, as CSV."
            )
    else:
        axis = spc.xarray if flags.TXVALS else np.linspace(header.ffirst, header.flast, header.fnpts)
    if not flags.TMULTI:  # The file's exponent then holds, and the library would take the subfile's.
        spc.subs[0].header.subexp = header.fexp
    return _Found(np.array(axis), np.array([sub.yarray for sub in spc.subs]), str(header.fxtype), str(header.fytype))


def _omnic(path: Path) -> _Found:
    from spectrochempy_omnic import OMNICReader

    # As bytes, since the library fetches a name that looks like an address.
    if not (content := path.read_bytes()).startswith((b"Spectral Data File", b"Spectral Exte File")):
        raise ValueError("it does not open as one")
    file = OMNICReader(content, suffix=suffix(path))
    return _Found(file.x, file.data, file.x_units, file.title)


def _perkin_elmer(path: Path) -> _Found:
    from specio_py310 import specread

    with path.open("rb") as file:
        if file.read(4) != b"PEPE":
            raise ValueError("it is not in the format of the program Spectrum")
    found = specread(glob.escape(str(path.absolute())), format="SP")
    return _Found(found.wavelength, found.amplitudes)


def _renishaw(path: Path) -> _Found:
    from wdf import Wdf

    with Wdf(str(path)) as file:
        axis = file.xlist()
        # A measurement that was stopped has room for more spectra than it holds.
        rows = [np.array(file[number], dtype=np.float32) for number in range(file.hdr.ncollected)]
    return _Found(np.array(axis), np.array(rows))


_FORMATS = {
    ".0": ("a Bruker OPUS file", _opus, "brukeropus"),
    ".spc": ("a Galactic SPC file", _spc, "spc_io"),
    **dict.fromkeys((".spa", ".spg"), ("a Thermo OMNIC file", _omnic, "spectrochempy_omnic")),
    ".sp": ("a PerkinElmer SP file", _perkin_elmer, "specio_py310"),
    ".wdf": ("a Renishaw WDF file", _renishaw, "wdf"),
}
