"""What sort of signal a channel holds, which channels a kind takes, and their units."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace

from unfool.errors import InputError, listing
from unfool.stored import stored

_SCALP = r"(fp|af|f|ft|fc|t|c|tp|cp|p|po|o|i|a|m)(z|\d{1,2}h?)"
# The first that fits decides, so "EEG Fpz-Cz" and "ECG I" go by their word, and not by their site.
_NAMES = {
    "ecg": r".*\b(ecg|ekg) ?\w*\b.*",
    "eog": r".*\b([hvlr]?eog\w*|loc|roc)\b.*",
    "emg": r".*\b(s?emg\w*|chin)\b.*",
    "ppg": r".*\b(ppg\w*|bvp|pleth\w*)\b.*",
    "eda": r".*\b(eda|gsr|skin conductance)\b.*",
    "eeg": rf".*\beeg\w*\b.*|{_SCALP}( ({_SCALP}|ref|le|avg))?( [uμ]v)?",
    "other": r".*\b(aux\w*|misc\w*|exg\d|resp\w*|airflow|thor\w*|abdo\w*|snore|sp?o2|sao2|temp\w*|hr|heart rate|pulse|"
    r"force|torque|moment|angle|gonio\w*|velocity|pressure|acc\w*|gyr\w*|mag\w*|[ag][xyz]|batter\w*|counter|packet\w*|light|position|photic)\b.*",
}
_LEADS = r"(lead )?(ml)?(i|ii|iii)|av[rlf]|v[1-6]"
_NUMBERED = re.compile(r"([0-9]-)?[A-H][0-9]{1,3}")
_VOLTS = {"v": 1.0, "mv": 1e-3, "uv": 1e-6, "μv": 1e-6, "nv": 1e-9}


@stored("channel")
@dataclass(frozen=True)
class Channel:
    """`sort` is "eeg", "eog", "emg", "ecg", "ppg", "eda" or "other", or "" if unknown. `rate` is the sensor's own."""

    name: str
    sort: str = ""
    rate: float = 0.0
    unit: str = ""


def sort_by_name(name: str) -> str:
    """
    >>> [sort_by_name(name) for name in ("Fp1-F7", "EOG horizontal", "MLII", "Right AUX", "e0")]
    ['eeg', 'eog', 'ecg', 'other', '']
    """
    words = " ".join(re.findall(r"[^\W_]+", name.casefold()))
    found = next((sort for sort, pattern in _NAMES.items() if re.fullmatch(pattern, words)), "")
    return found or "ecg" * bool(re.fullmatch(_LEADS, words))


def of_kind(channels: Sequence[Channel], kind: str, named: bool = False) -> list[Channel]:
    """The channels that a kind takes, each with its sort settled. Those that the user `named` are all taken.

    Of the rest, unknown ones count where none is known to be of the kind, or in a montage that is mostly unknown.
    """
    if kind in ("signal", "multimodal"):
        return [replace(one, sort=kind if kind == "signal" else one.sort or "other") for one in channels]
    if kind == "eeg":  # Dense caps number their electrodes, and some of BioSemi's A1 to H32 look like sites.
        channels = [replace(one, sort=one.sort or "eeg" * bool(_NUMBERED.fullmatch(one.name))) for one in channels]
    known, unknown = ([one for one in channels if one.sort == sort] for sort in (kind, ""))
    if named and not (known or unknown):
        return [replace(one, sort=kind) for one in channels]
    guess = named or not known or (kind in ("eeg", "emg") and len(unknown) > len(known))
    settled = [replace(one, sort=one.sort or kind * guess) for one in channels]
    if not (known or unknown):
        raise InputError(
            f"None of these channels is known to hold {kind.upper()}: {listing((one.name for one in channels), 20)}. "
            "Name the ones that do with --channels, or correct --kind."
        )
    return [one for one in settled if named or one.sort == kind]


def matched(wanted: Sequence[Channel], present: Sequence[Channel], where: object) -> list[int]:
    """The position of each wanted channel: by its name, else by its place if either side has no names."""
    places = {spelling(one.name): j for j, one in enumerate(present)}
    if not (absent := [one.name for one in wanted if spelling(one.name) not in places]):
        return [places[spelling(one.name)] for one in wanted]
    if len(wanted) == len(present) and (_unnamed(wanted) or _unnamed(present)):
        return list(range(len(wanted)))
    # One lead of the heart shows its beats as another does.
    if len(wanted) == 1 and wanted[0].sort in ("ecg", "ppg"):
        for sort in (wanted[0].sort, ""):
            if leads := [j for j, one in enumerate(present) if one.sort == sort]:
                return leads[:1]
    raise InputError(
        f"{where} lacks the channels {listing(absent)}. It has {listing((one.name for one in present), 20)}. Give it "
        "the same channels, under the same names."
    )


def spelling(name: str) -> str:
    return "".join(name.casefold().split())


def _unnamed(channels: Sequence[Channel]) -> bool:
    return all(re.fullmatch(r"(channel|column )\d+", one.name) for one in channels)


def unit_factor(unit: str, wanted: str) -> float | None:
    """What turns values in `unit` into `wanted`. A unit that is not stated is taken to agree; None if they do not."""
    ours, theirs = spelling(unit), spelling(wanted)
    if not ours or not theirs or ours == theirs:
        return 1.0
    return _VOLTS[ours] / _VOLTS[theirs] if ours in _VOLTS and theirs in _VOLTS else None
