"""A preparation in the words of a paper's methods."""

from math import inf

from unfool.errors import listing
from unfool.signal.artefacts import BLOCK_S, WILD
from unfool.signal.preparation import Filter, Preparation


def described(preparation: Preparation) -> str:
    """Empty if nothing was done."""
    by_sort = {one.sort: own for one, own in zip(preparation.channels, preparation.filters, strict=True)}
    steps = [_resampling(preparation)]
    steps += [f"{_NAMES.get(sort, sort.upper())} {_filter(own)}" for sort, own in by_sort.items() if own != Filter()]
    if any(own != Filter() for own in by_sort.values()):
        steps[-1] += " (zero-phase FIR, Hamming window)"
    steps += [_reference(preparation), _rejection(preparation)]
    done = "; ".join(filter(None, steps))
    return done and f"Each recording was prepared by itself, before it was cut: {done}."


_NAMES = {"signal": "signal", "other": "other channels"}


def _resampling(preparation: Preparation) -> str:
    return "" if preparation.raw_rate == preparation.rate else f"resampled to {preparation.rate:g} Hz"


def _filter(own: Filter) -> str:
    low, high = own.band
    if low > 0:
        band = f"band-pass {low:g}-{high:g} Hz" if high < inf else f"high-pass {low:g} Hz"
    else:
        band = f"low-pass {high:g} Hz" if high < inf else ""
    mains = [hz for hz in own.notches if not any(hz > base and hz % base == 0 for base in own.notches)]
    notch = f"mains notch at {' and '.join(f'{hz:g}' for hz in mains)} Hz" + " with harmonics" * (
        len(own.notches) > len(mains)
    )
    return ", ".join(filter(None, [band, notch * bool(mains)]))


def _reference(preparation: Preparation) -> str:
    reference = preparation.reference
    if not reference:
        return "reference as recorded" * (preparation.kind == "eeg")
    everything = len(reference) == sum(one.sort == preparation.main_sort for one in preparation.channels)
    return "average reference" if everything else f"referenced to {listing(reference)}"


def _rejection(preparation: Preparation) -> str:
    screened = {one.sort for one in preparation.channels if preparation.screens(one)}
    faults = ["flat or clipped stretches"] * bool(screened)
    if preparation.reject is None:
        faults += [f"any {BLOCK_S:g} s that swing {WILD} times as far as usual"] * bool(screened - {"emg"})
    elif preparation.reject < inf:
        unit = next((one.unit for one in preparation.channels if one.sort == preparation.main_sort), "")
        faults.append(f"peak-to-peak amplitudes over {preparation.reject:g} {unit}".strip())
    return f"{' and '.join(faults)} were rejected" if faults else ""
