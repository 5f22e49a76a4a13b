"""JCAMP-DX spectra. See McDonald and Wilks (1988), Applied Spectroscopy 42, 151."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from math import isfinite
from pathlib import Path

import numpy as np

from unfool.errors import InputError, count
from unfool.io.files import read_lines
from unfool.io.formats.jcamp_numbers import MOST_POINTS, Lines, ordinates, plain_numbers
from unfool.io.options import Options
from unfool.io.recording import Recording
from unfool.io.signals import spectrum

_TABLES = ("XYDATA", "XYPOINTS", "PEAKTABLE", "DATATABLE")
_X_UNITS = {"cm-1": "1/cm", "cm^-1": "1/cm", "nm": "nanometers", "um": "micrometers"}


@dataclass(frozen=True, eq=False)
class _Table:
    """`says` has the values of its block's labels, and `form` its variables, such as `(X++(Y..Y))`."""

    says: dict[str, str]
    form: str
    lines: Lines
    of_peaks: bool
    is_page: bool

    def number(self, label: str, default: float | None = None) -> float:
        if not (text := self.says.get(label)) and default is not None:
            return default
        if not text or len(found := plain_numbers(text.replace(",", ".")) or []) != 1 or not isfinite(found[0]):
            raise ValueError(f"##{label} is {f'{text[:20]!r}, which is no number' if text else 'missing'}")
        return found[0]


def read(path: Path, options: Options) -> Recording:
    notes: list[str] = []
    lines = read_lines(path, options.encoding, notes)
    try:
        table = _the_spectrum(path, list(_tables(lines)))
        if table.number("NPOINTS", 0) > MOST_POINTS:
            raise InputError(f"{path} declares over {MOST_POINTS:,} points, which is the limit. Export fewer.")
        with np.errstate(all="ignore"):
            x, y = _even(table) if "++" in table.form else _paired(table, notes)
            y = y * table.number("YFACTOR", 1)
        if np.isinf(y).any() or np.isnan(y).all() or not np.isfinite(x).all():
            raise ValueError("its values are infinite, or all missing")
    except InputError:
        raise
    except ValueError as error:
        raise InputError(f"{path} cannot be read as JCAMP-DX: {error}. Export or copy it again.") from None
    if table.of_peaks:
        notes.append("The file holds only a table of peaks, which was read as the spectrum.")
    y_unit, x_unit = (table.says.get(label, "").lower() for label in ("YUNITS", "XUNITS"))
    return spectrum(path, x, y, notes, f"{y_unit} over {_X_UNITS.get(x_unit, x_unit)}" if x_unit or y_unit else "")


def _records(lines: list[str]) -> Iterator[tuple[str, str, Lines]]:
    """Each label, the value on its line, and the lines that follow. A label's case and punctuation do not count."""
    label, value = "", ""
    rest: Lines = []
    for number, line in enumerate(lines, 1):
        if (line := line.partition("$$")[0].strip()).startswith("##"):
            yield label, value.strip(), rest
            name, _, value = line[2:].partition("=")
            label, rest = re.sub(r"[\s/_-]", "", name).upper(), []
        elif line:
            rest.append((number, line))
    yield label, value.strip(), rest


def _tables(lines: list[str]) -> Iterator[_Table]:
    """Of all blocks. One runs from ##TITLE to ##END, and may hold others."""
    blocks: list[dict[str, str]] = [{}]
    ended = False
    for label, value, rest in _records(lines):
        if label == "TITLE":
            blocks.append({})
        elif label == "END":
            del blocks[max(len(blocks) - 1, 1) :]
        elif label in _TABLES:
            form, _, sort = "".join(value.upper().split()).partition("),")
            yield _Table(blocks[-1], form, rest, label == "PEAKTABLE" or "PEAKS" in sort, label == "DATATABLE")
        else:
            blocks[-1][label] = " ".join([value, *(line for _, line in rest)]).strip()
        ended = label == "END" or (ended and label not in _TABLES)
    if not ended:
        raise ValueError("it has no ##END")


def _of_page(says: dict[str, str], form: str) -> dict[str, str]:
    """NTUPLES list each attribute for all variables at once. These are the labels that a plain block would have."""

    def of(symbol: str, label: str) -> str:
        symbols, values = ([one.strip() for one in says.get(key, "").split(",")] for key in ("SYMBOL", label))
        return dict(zip(map(str.upper, symbols), values, strict=False)).get(symbol, "")

    x, y = [*re.findall(r"[A-Z][0-9]*", form), "X", "Y"][:2]
    return {
        "FIRSTX": of(x, "FIRST"),
        "LASTX": of(x, "LAST"),
        "NPOINTS": says.get("NPOINTS") or of(y, "VARDIM"),
        **{axis + label: of(symbol, label) for axis, symbol in (("X", x), ("Y", y)) for label in ("FACTOR", "UNITS")},
    }


def _the_spectrum(path: Path, tables: list[_Table]) -> _Table:
    """Its peaks, its imaginary part and its raw signal may come with it."""
    spectra = [
        one
        for one in tables
        if one.lines and "(I.." not in one.form and not re.search(r"\bFID\b", one.says.get("DATATYPE", "").upper())
    ]
    if not (spectra := [one for one in spectra if not one.of_peaks] or spectra):
        raise InputError(
            f"{path} holds no spectrum: at most a raw signal, a structure or assignments. Export the spectrum as "
            "XYDATA or XYPOINTS."
        )
    if len(spectra) > 1:
        raise InputError(f"{path} holds {len(spectra):,} spectra. Export one a file, or all as the rows of a table.")
    [table] = spectra
    return replace(table, says=_of_page(table.says, table.form)) if table.is_page else table


def _lines(table: _Table) -> Lines:
    """With decimal points, where the labels show that the program wrote commas."""
    labels = " ".join(table.says.get(label, "") for label in ("FIRSTX", "LASTX", "FIRSTY", "XFACTOR", "YFACTOR"))
    if "," not in labels or any("." in line or len(line.replace(";", " ").split()) < 2 for _, line in table.lines):
        return table.lines
    return [(number, re.sub(r"(?<=[0-9]),(?=[0-9])", ".", line)) for number, line in table.lines]


def _even(table: _Table) -> tuple[np.ndarray, np.ndarray]:
    """`(X++(Y..Y))`: the labels give the axis, and each line opens with its own place on it, rounded."""
    n_points, first, last = map(table.number, ("NPOINTS", "FIRSTX", "LASTX"))
    y, places, abscissas = ordinates(lines := _lines(table), int(n_points))
    if len(y) != n_points:
        raise ValueError(f"it has {count(len(y), 'value')} for {n_points:,.0f} points")
    x = np.linspace(first, last, len(y))
    if span := abscissas[-1] - abscissas[0]:
        # Programs differ by a point in what they write here, and some in the factor.
        step, single = span / max(places[-1], 1), len(abscissas) == len(y)
        astray = np.abs(abscissas - abscissas[0] - places * step) > (0.5 if single else 2) * abs(step) + 1
        if astray.any() and single:
            return abscissas * table.number("XFACTOR", 1), y
        if astray.any():
            raise ValueError(f"line {lines[astray.argmax()][0]} is not at its place on an even axis")
    return x, y


def _paired(table: _Table, notes: list[str]) -> tuple[np.ndarray, np.ndarray]:
    """`(XY..XY)`, or for peaks also `(XYW..XYW)` and `(XYM..XYM)`, whose widths and multiplicities are not read."""
    width = max(2, len(re.findall(r"[A-Z]", table.form.partition("..")[0])))
    values: list[float] = []
    for number, line in _lines(table):
        line = re.sub(r"\b[SDTQMU]\b", "0", line) if "M" in table.form else line
        if (found := plain_numbers(re.sub(r"[()]", " ", line))) is None:
            raise ValueError(f"line {number} holds something that is no number")
        values += found
    n = table.number("NPOINTS", -(-len(values) // width))
    if not values or len(values) != width * n:
        raise ValueError(f"it has {count(len(values), 'number')} for {n:,.0f} points")
    if n > MOST_POINTS:
        raise ValueError(f"it has over {MOST_POINTS:,} points, which is the limit")
    points = np.reshape(values, (-1, width))
    x, y = (points[np.argsort(points[:, 0], kind="stable")] if table.of_peaks else points).T[:2]
    firsts = np.flatnonzero(np.diff(x, prepend=np.nan))
    if len(firsts) < len(x):
        notes.append("Values at the same wavelength were averaged.")
    known = ~np.isnan(y)
    means = np.add.reduceat(np.where(known, y, 0), firsts) / np.add.reduceat(known.astype(int), firsts)
    return x[firsts] * table.number("XFACTOR", 1), means
