"""The units that data declare, and converting between them.

`Measurements.unit` is text. Of spectra it is "VALUES over AXIS". Of tables and signals it is one unit for all columns,
or a line "COLUMN in UNIT" for each that has one.
"""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from unfool.data.spelling import plain_spelling
from unfool.errors import InputError
from unfool.signal.channels import unit_factor

_IN, _OVER = " in ", " over "
_ABSORBANCE = "absorbance"
_ALL_LIGHT = {"transmittance": 1.0, "percent transmittance": 100.0}
_LEAST_LIGHT = 1e-6  # Noise takes an opaque band to 0 or below.
_MOST_AS_FRACTION = 2


def written(columns: Sequence[str], units: Sequence[str]) -> str:
    """
    >>> written(["Fz", "Cz"], ["uV", "uV"]), written(["ecg", "step"], ["mV", ""])
    ('uV', 'ecg in mV')
    """
    if len(set(units)) == 1:
        return units[0]
    return "\n".join(f"{name}{_IN}{unit}" for name, unit in zip(columns, units, strict=False) if unit)


def by_column(unit: str, columns: Sequence[str]) -> list[str]:
    if _IN not in unit:
        return [unit] * len(columns)
    known = {plain_spelling(name): own for name, _, own in (line.rpartition(_IN) for line in unit.split("\n"))}
    return [known.get(plain_spelling(name), "") for name in columns]


def factors(units: Sequence[str], wanted: Sequence[str], columns: Sequence[str], where: object) -> np.ndarray:
    """(column,): what brings each to the unit that is wanted."""
    found = [unit_factor(*pair) for pair in zip(units, wanted, strict=True)]
    if None in found:
        j = found.index(None)
        raise InputError(
            f"{where} has {columns[j]!r} in {units[j]!r}, where {wanted[j]!r} is expected. Convert to one unit."
        )
    return np.array(found)


def spectra_in(X: np.ndarray, unit: str, wanted: str) -> tuple[np.ndarray, str]:
    """From absorbance to transmittance or back, with the unit that they then have. Others stay as they are.

    >>> spectra_in(np.array([[100.0, 10.0]]), "percent transmittance over 1/cm", "absorbance")
    (array([[0., 1.]]), 'absorbance over 1/cm')
    """
    (given, over, axis), target = unit.partition(_OVER), wanted.partition(_OVER)[0]
    ours, theirs = plain_spelling(given), plain_spelling(target)
    if ours == theirs or not {ours, theirs} <= {_ABSORBANCE, *_ALL_LIGHT}:
        return X, unit
    if ours == _ABSORBANCE:
        light = 10 ** -X.clip(-100)
    else:  # Many programs write percent, and do not say so.
        in_percent = pd.DataFrame(np.atleast_2d(X)).median(axis=1).to_numpy() > _MOST_AS_FRACTION
        light = X / np.where(in_percent, 100, _ALL_LIGHT[ours]).reshape(*X.shape[:-1], 1)
    values = np.log10(1 / light.clip(_LEAST_LIGHT)) if theirs == _ABSORBANCE else light * _ALL_LIGHT[theirs]
    return values, target + over + axis
