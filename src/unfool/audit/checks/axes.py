"""Spectra that came on different axes. Interpolating hides no instrument or calibration, and it smooths the noise."""

import pandas as pd

from unfool.audit.checks.columns import Column
from unfool.data.dataset import Dataset
from unfool.io.spectra import AXIS

_FEWEST_SUBJECTS, _MOST_POOLS = 3, 4


def axis_confound(data: Dataset) -> Column:
    """An axis that hardly anyone else has would "predict" any label, so those are pooled by where they begin."""
    axis, subjects = data.meta[AXIS].astype(str), pd.Series(data.subjects)
    rare = subjects.groupby(axis).transform("nunique") < _FEWEST_SUBJECTS
    start = pd.to_numeric(axis[rare].str.split().str[0], errors="coerce")
    if start.nunique() <= 2:
        return Column(AXIS, axis)
    n_pools = min(max(subjects[rare].nunique() // 4, 2), _MOST_POOLS)
    pools = start.groupby(pd.qcut(start, n_pools, labels=False, duplicates="drop"))
    low, high = (pools.transform(end).map("{:.7g}".format) for end in ("min", "max"))
    return Column(AXIS, axis.mask(rare, "beginning at " + low + " to " + high))
