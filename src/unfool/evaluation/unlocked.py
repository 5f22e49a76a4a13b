"""Lockboxes, for the studies that are called without `evaluate`."""

from pkgutil import resolve_name

import numpy as np

from unfool.data.dataset import Measurements


def unlocked(rows: Measurements, name: str) -> tuple[np.ndarray, list[str]]:
    """As `audit.lockbox.keeping.unlocked`. That lies in a higher layer, so it is looked up only when called."""
    return resolve_name("unfool.audit.lockbox.keeping:unlocked")(rows, name=name)
