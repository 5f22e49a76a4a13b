"""CSV and JSON as we write them."""

import json
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

_FORMULA = r"^(?![+-]?[\d.]+(?:[eE][+-]?\d+)?$)(?='*[=+\-@]|[\t\r])"


def to_csv(table: pd.DataFrame) -> bytes:
    """Text that a spreadsheet would run as a formula gets a leading apostrophe, which our readers drop."""
    safe = table.copy(deep=False)
    for name in table.columns[[not pd.api.types.is_numeric_dtype(dtype) for dtype in table.dtypes]]:
        codes, texts = pd.factorize(table[name])
        safe[name] = np.append(_as_text(texts), "")[codes]
    return safe.set_axis(_as_text(table.columns), axis=1).to_csv(index=False, lineterminator="\n").encode()


def from_csv(path: Path) -> pd.DataFrame:
    """What `to_csv` wrote, with every cell as text."""
    cells = pd.read_csv(path, dtype=object, header=None, na_filter=False)
    cells = cells.apply(lambda column: column.str.replace("^'" + _FORMULA[1:], "", regex=True))
    return cells[1:].set_axis(cells.iloc[0].tolist(), axis=1).reset_index(drop=True)


def to_json(value: Any) -> bytes:
    """Strict JSON: a number that is not finite becomes null."""
    loose = json.dumps(value, default=lambda item: item.tolist() if hasattr(item, "tolist") else str(item))
    return (json.dumps(json.loads(loose, parse_constant=lambda _: None), indent=2) + "\n").encode()


def _as_text(values: Any) -> np.ndarray:
    return pd.Series([str(value) for value in values], dtype=object).str.replace(_FORMULA, "'", regex=True).to_numpy()
