"""Numbers as people write them: decimal points or commas, grouped thousands, and marks for missing values."""

import re
from collections.abc import Iterable
from contextlib import suppress

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

MISSING = frozenset({"", "na", "n/a", "n.a.", "#n/a", "<na>", "nan", "-nan", "null", "none", "?", "-", "--", "."})

_OTHER = {".": ",", ",": "."}
_SPACES = " \u00a0\u202f'\u2019"


def _pattern(mark: str) -> str:
    whole = rf"[0-9]+|[1-9][0-9]{{0,2}}([{_OTHER[mark]}{_SPACES}][0-9]{{3}})+"
    return f"^[-+\u2212]?(({whole})([{mark}][0-9]*)?|[{mark}][0-9]+)([eE][-+]?[0-9]+)?$"


_NUMBER = {mark: re.compile(_pattern(mark)) for mark in _OTHER}
_INFINITE = r"^[-+]?inf(inity)?$"


def is_number(cell: str) -> bool:
    return bool(_NUMBER["."].match(cell) or _NUMBER[","].match(cell) or re.match(_INFINITE, cell.lower()))


def is_word(cell: str) -> bool:
    """Neither a number nor a mark for a missing one."""
    return cell.lower() not in MISSING and not is_number(cell)


def decimal_mark(cells: Iterable[str]) -> str | None:
    """The mark that most cells prove. `1,234` proves nothing, and `1,23` and `0,234` do."""
    votes = sum(bool(_NUMBER[","].match(cell)) - bool(_NUMBER["."].match(cell)) for cell in cells)
    return None if votes == 0 else "," if votes > 0 else "."


def parse(cells: pa.ChunkedArray, mark: str | None) -> tuple[np.ndarray, np.ndarray]:
    """The values, with NaN for missing ones, and the rows of cells that are not clearly numbers.

    `mark` is the file's decimal mark, if that is known. A column that proves the other one may use it.
    """
    if mark != "," or not pa.types.is_string(cells.type):
        with suppress(pa.ArrowInvalid, pa.ArrowNotImplementedError):
            pc.cast(cells[:16], pa.float64(), safe=False)  # Text fails slowly, so let it fail on a few cells.
            return pc.cast(cells, pa.float64(), safe=False).to_numpy(), np.empty(0, dtype=np.intp)
    cells = pc.utf8_trim_whitespace(pc.cast(cells, pa.string()).fill_null(""))
    lower = pc.utf8_lower(cells)
    missing = pc.is_in(lower, pa.array(MISSING)).to_numpy()
    fits = {one: _matches(cells, pattern.pattern) for one, pattern in _NUMBER.items()}
    proof = {one: int((fits[one] & ~fits[_OTHER[one]]).sum()) for one in _OTHER}
    known = mark is not None or any(proof.values())
    mark = max((mark or ".", *_OTHER), key=proof.__getitem__)
    valid = fits[mark]
    if not known or proof[mark]:
        # Among decimals, or with nothing to go by, `1,234` is as likely a slip as a thousand.
        valid = valid & ~_matches(cells, rf"^[^.,]*[{_OTHER[mark]}][0-9]{{3}}$")
    infinite = _matches(lower, _INFINITE)
    cells = pc.replace_substring_regex(pc.if_else(valid, cells, "nan"), f"[{_OTHER[mark]}{_SPACES}]", "")
    cells = pc.replace_substring(pc.replace_substring(cells, ",", "."), "\u2212", "-")
    values = np.where(infinite, np.inf, pc.cast(cells, pa.float64()).to_numpy())
    return values, np.flatnonzero(~(valid | missing | infinite))


def _matches(cells: pa.ChunkedArray, pattern: str) -> np.ndarray:
    return pc.match_substring_regex(cells, pattern).to_numpy()
