"""How much of each recording could be used."""

import pandas as pd

from unfool.data.dataset import Dataset
from unfool.errors import count
from unfool.signal.preparation import FAULTS


def recording_quality(data: Dataset, lost: bool = False) -> pd.DataFrame:
    """The lines of `Recorded.quality` that these rows come from, the worst first, with all faults' share as `bad`.

    `lost` adds the recordings of which every row was rejected. They may be those of subjects in a lockbox.
    """
    assert data.recorded
    every = data.recorded.quality
    quality = every[every.index.isin(data.places["recording"]) | (lost & (every["rejected"] > 0))]
    quality = quality.assign(bad=quality[list(FAULTS)].sum(axis=1), share=quality["rejected"] / quality["rows"])
    return quality.sort_values(["share", "bad"], ascending=False, kind="stable").drop(columns="share")


def quality_line(quality: pd.DataFrame) -> str:
    n_faulty, n_dead = (quality["bad"] > 0).sum(), quality["dead"].map(bool).sum()
    recordings = count(len(quality), "recording")
    if not n_faulty:
        return f"No stretch of {recordings} was marked as missing, flat, clipped or wild."
    share = quality["bad"] @ quality["seconds"] / quality["seconds"].sum()
    amount = f"{share:.1%}" if share >= 0.001 else "Under 0.1%"
    dead = f" A channel is dead in {n_dead:,}." if n_dead else ""
    return f"{amount} of the signal is missing, flat, clipped or wild, in {n_faulty:,} of {recordings}.{dead}"
