"""The numbers of JCAMP-DX tables: plain (AFFN, PAC) and compressed (SQZ, DIF, DUP)."""

import re
from math import isclose, nan

import numpy as np

Lines = list[tuple[int, str]]
MOST_POINTS = 4_000_000
_NUMBER = r"(?>[-+]?(?:[0-9]++\.?+[0-9]*+|\.[0-9]++)(?:[Ee][-+]?[0-9]++)?|\?)"
_PLAIN = re.compile(rf"[\s,;]*+(?:{_NUMBER}(?![.0-9])[\s,;]*+)*+")
_TOKEN = re.compile(r"[^0-9.,;\s][0-9.]*|[0-9.]+")
# In the compressed forms a letter gives a number's first digit and its sign, and says what the number is.
_VALUES = dict(zip("ihgfedcba@ABCDEFGHI", range(-9, 10), strict=True))
_DIFFERENCES = dict(zip("rqponmlkj%JKLMNOPQR", range(-9, 10), strict=True))
_REPEATS = dict(zip("STUVWXYZs", range(1, 10), strict=True))


def plain_numbers(line: str) -> list[float] | None:
    """None if the line holds anything else.

    >>> plain_numbers("1.5E+2, 3-4 ?"), plain_numbers("1A2")
    ([150.0, 3.0, -4.0, nan], None)
    """
    if not _PLAIN.fullmatch(line):
        return None
    return [nan if text == "?" else float(text) for text in re.findall(_NUMBER, line)]


def ordinates(lines: Lines, n_points: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The values of `(X++(Y..Y))`; and of each line, the position of its first value and its abscissa."""
    decoded, room = [], MOST_POINTS + len(lines)
    for number, line in lines:
        try:
            # `1003E5` is no number alone on its line, but an abscissa and a compressed 55.
            plain = plain_numbers(line) or []
            decoded.append((plain, False) if len(plain) > 1 else _uncompressed(line, room))
        except (ValueError, IndexError):
            raise ValueError(f"line {number} holds something that is no number, or too many values") from None
        room -= len(decoded[-1][0]) - 1
    # After a difference, the next line opens by repeating the last value. Some programs leave these checks out.
    checked = sum(len(numbers) - 1 for numbers, _ in decoded) != n_points
    values: list[float] = []
    places, is_check = [], False
    for (number, _), ((_, *own), ends_in_difference) in zip(lines, decoded, strict=True):
        is_check &= bool(own)
        closing = own == [0] and number == lines[-1][0]  # Some write 0 for the last check.
        if is_check and not closing and not isclose(own[0], values[-1], rel_tol=1e-12, abs_tol=1e-9):
            raise ValueError(f"line {number} fails the check against the line before")
        places.append(len(values) - is_check)
        values += own[is_check:]
        is_check = checked and ends_in_difference
    return np.array(values), np.array(places), np.array([numbers[0] for numbers, _ in decoded])


def _uncompressed(line: str, room: int) -> tuple[list[float], bool]:
    """The abscissa and the values, and whether the last was given as a difference."""
    abscissa, *tokens = _TOKEN.findall(line)
    values: list[float] = []
    step = None
    for token in tokens:
        letter, digits = token[0], token[1:]
        if letter in _REPEATS:
            if len(values) + (n := int(f"{_REPEATS[letter]}{digits}") - 1) > room:
                raise ValueError
            values += [values[-1] + (step or 0) * (i + 1) for i in range(n)]
        elif letter in _DIFFERENCES:
            values.append(values[-1] + (step := float(f"{_DIFFERENCES[letter]}{digits}")))
        else:
            values.append(nan if token == "?" else float(f"{_VALUES[letter]}{digits}" if letter in _VALUES else token))
            step = None
    return [float(abscissa), *values], step is not None
