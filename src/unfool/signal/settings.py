"""What a user may say about preparing signals, as the command's text or as Python values."""

from dataclasses import dataclass
from math import inf, isfinite
from typing import Any

from unfool.errors import InputError

PREPARED_KINDS = ("ecg", "ppg", "eeg", "emg", "multimodal")  # filtered and checked before anything is measured
_OFF = ("off", "none")


@dataclass(frozen=True)
class Settings:
    """None leaves a choice to the kind."""

    kind: str = "signal"
    band: tuple[float, float] | None = None
    notch: tuple[float, ...] | None = None
    resample: float | None = None
    reference: tuple[str, ...] = ()
    reject: float | None = None  # infinite if nothing is to be rejected
    epoch: tuple[float, float] | None = None

    @classmethod
    def of(
        cls,
        kind: str,
        band: Any = None,
        notch: Any = None,
        resample: Any = None,
        reference: Any = None,
        reject: Any = None,
        epoch: Any = None,
    ) -> "Settings":
        named = reference.split(",") if isinstance(reference, str) else reference or ()
        return cls(
            kind,
            None if band is None else _band(band),
            None if notch is None else _notch(notch),
            None if resample is None else _positive(resample, "--resample", "a rate in Hz"),
            tuple(name.strip() for name in named),
            None if reject is None else _reject(reject),
            None if epoch is None else _epoch(epoch),
        )


def _is_off(value: Any) -> bool:
    return str(value).casefold() in (*_OFF, "0", "0.0", "false", "inf")


def _positive(value: Any, option: str, what: str) -> float:
    try:
        if 0 < float(value) < inf:
            return float(value)
    except (TypeError, ValueError):
        pass
    raise InputError(f"{option} must be {what}, above 0, and not {value!r}.")


def _span(value: Any, problem: str, open_sides: tuple[float, float]) -> tuple[float, float]:
    try:
        sides = value.split(":") if isinstance(value, str) else value
        first, last = (
            wide if side in ("", None) else float(side) for side, wide in zip(sides, open_sides, strict=True)
        )
    except (TypeError, ValueError):
        raise InputError(problem) from None
    if not first < last:
        raise InputError(problem)
    return first, last


def _band(value: Any) -> tuple[float, float]:
    problem = f"--band must be LO:HI in Hz, as in 1:30, with an empty side left open, or off; not {value!r}."
    band = (0.0, inf) if _is_off(value) else _span(value, problem, (0.0, inf))
    if band[0] < 0:
        raise InputError(problem)
    return band


def _notch(value: Any) -> tuple[float, ...]:
    listed = value.split(",") if isinstance(value, str) else value if isinstance(value, list | tuple) else [value]
    mains = () if _is_off(value) else tuple(_positive(one, "--notch", "a frequency in Hz, or off") for one in listed)
    if any(hz < 10 for hz in mains):
        raise InputError(f"--notch is for the mains, from 10 Hz up, and not {value!r}. Use --band for slow waves.")
    return mains


def _reject(value: Any) -> float:
    return inf if _is_off(value) else _positive(value, "--reject", "an amplitude, or off")


def _epoch(value: Any) -> tuple[float, float]:
    problem = f"--epoch must be START:END in seconds from each event, as in --epoch=-0.2:0.8, and not {value!r}."
    if not all(map(isfinite, epoch := _span(value, problem, (-inf, inf)))):
        raise InputError(problem)
    return epoch
