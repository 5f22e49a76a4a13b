"""Matching the names that users give, and what a column's name says about it."""

import re
from collections.abc import Sequence
from functools import lru_cache
from pathlib import Path

from unfool.data.spelling import plain_spelling
from unfool.errors import InputError, count, listing
from unfool.io.options import Column, Columns

_SUBJECTS = "subject|subj|participant|patient|person|user|volunteer|animal|donor|speaker|specimen|batch"
_NUMBERED = f"{_SUBJECTS}|recording|record|session|trial|sample|case|row|file|replicate"
_UNITS = "s|sec|secs|seconds|ms|msec|millis|milliseconds|us|μs|micros|microseconds|ns|nanoseconds"
_TIME = "time ?stamps?|(date ?|up)?time|date|elapsed|zeit|zeitstempel|tiempo|tijd"
_OF_TIME = f"( in)?( ({_UNITS}|min|h|utc|unix|local|formatted))?"

SUBJECT = re.compile(rf"({_SUBJECTS})s? ?(id|no|nr|number|code|name)?")
IDENTIFIER = re.compile(
    rf"({_NUMBERED}) ?(id|no|nr|number|code|name)?|(.* )?(id|uuid)|id .*|name|index|idx|unnamed \d+|fold|split"
)
CLOCK = re.compile(rf"(.* )?({_TIME}){_OF_TIME}|(t|ts)( ({_UNITS}))?|seconds?|secs?|mins|millis|micros")
# Unlike `reaction time` or `T`, these are never a measurement.
ONLY_CLOCK = re.compile(rf"((.* )?time ?stamps?|(date ?)?time){_OF_TIME}")
INTERVALS = re.compile(
    rf"(r ?r|rri|ibi|nn|nni)s?( ?intervals?)?( ?({_UNITS}))?|(inter ?beat |pp )?intervals?( ({_UNITS}))?"
)
MARKER = re.compile(
    r"label|class|target|status|annotations?|condition|"
    r"(event |stim |dig |digital )?(markers?|events?|d?trig(gers?)?|stim|sti|stimulus|ttl)"
    r"( ?(channel|chan|ch|code|value|type|in|out))? ?\d*"
)
COUNTER = re.compile(
    r"(sample|packet|package|pkt|frame|sequence|seq)s? ?(index|idx|counter|count|cnt|number|num|no|nr|id)|"
    r"n ?seq|seq|sequence|counter|packet|frame"
)
# Anywhere in a name. The sorts of signal that have their own preparation are known to `sort_by_name`.
QUANTITY = re.compile(
    r"\b(steps?|activity|distance|speed|force|load|pressure|weight|angle|altitude|humidity|energy|calories|volume|"
    r"flow|switch|contact|spikes?|lux|bpm|[uμm]v|deg ?c|kg|power|watts?|cadence|rpm|incline|strain|"
    r"displacement|extension|[sd]?bp|mm ?hg|glucose|lactate|v?c?o2|voltage|current)\b"
)
# Anywhere in a name. `ECG time` and `resp code` are not the sensor's readings.
ABOUT_SAMPLES = re.compile(
    rf"\b({_TIME}|t|ts|ticks?|clock|epoch|samples?|index|idx|counter|seq|codes?|trig(ger)?s?|markers?|events?)\b"
)


@lru_cache(maxsize=4096)
def words(name: str) -> str:
    """A name as the patterns above see it.

    >>> words("PatientID"), words("RR-interval [ms]")
    ('patient id', 'rr interval ms')
    """
    return " ".join(re.findall(r"[^\W_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name))).casefold()


def says(pattern: re.Pattern[str], name: str) -> bool:
    return pattern.fullmatch(words(name)) is not None


def unnamed(position: int) -> str:
    """What a column without a header is called, counting from 0."""
    return f"column {position + 1}"


def distinct(names: Sequence[str]) -> tuple[str, ...]:
    """Channels that share a name are told apart by their positions."""
    return tuple(f"{name} ({j + 1})" if names.count(name) > 1 else name for j, name in enumerate(names))


def find(names: Sequence[str], wanted: str) -> str | None:
    """The name as written, or else the one that differs only in letter case and spaces."""
    if wanted in names:
        return wanted
    spelling = plain_spelling(wanted)
    return next((name for name in names if plain_spelling(name) == spelling), None)


def look_up(names: Sequence[str], wanted: Column) -> str | None:
    """By name, or else by position: 1 is the first, and -1 or `last` the last."""
    if name := find(names, text := str(wanted).strip()):
        return name
    text = {"first": "1", "last": "-1"}.get(text.lower(), text)
    if re.fullmatch(r"-?[0-9]{1,9}", text) and 1 <= abs(position := int(text)) <= len(names):
        return names[position - (position > 0)]
    return None


def choose(path: Path, names: Sequence[str], wanted: Column, noun: str = "column") -> str:
    if name := look_up(names, wanted):
        return name
    raise InputError(
        f"{path} has no {noun} {str(wanted)!r}. It has {count(len(names), noun)}: {listing(names, 30)}. "
        "Give one by its name, or by its position counting from 1."
    )


def choose_all(path: Path, names: Sequence[str], wanted: Columns, noun: str = "column") -> list[str]:
    return list(dict.fromkeys(choose(path, names, one, noun) for one in as_list(wanted, names)))


def as_list(wanted: Columns, names: Sequence[str] = ()) -> list[str]:
    """`A,B` as a list, unless it is itself one of `names`."""
    if isinstance(wanted, str | int):
        wanted = [wanted] if wanted in names else str(wanted).split(",")
    return [text for one in (() if wanted is None else wanted) if (text := str(one).strip())]
