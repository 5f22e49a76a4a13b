"""What the user says about their files."""

from collections.abc import Sequence
from dataclasses import dataclass

from unfool.errors import InputError, listing

KINDS = ("table", "spectra", "signal", "rr", "peaks")
BEAT_KINDS = ("rr", "peaks")
LAYOUTS = ("wide", "long")
OUTCOMES = ("class", "number")

Column = str | int
Columns = Column | Sequence[Column] | None


@dataclass(frozen=True)
class Options:
    """The keywords of `unfool.read`, which explains them."""

    label: Column | None = None
    subject: Column | None = None
    independent: bool = False
    recording: Column | None = None
    ignore: Columns = ()
    confound: Columns = ()
    new: Columns = ()
    later: str | None = None
    outcome: str | None = None
    kind: str | None = None
    rate: float | None = None
    window: float | None = None
    pattern: str | None = None
    channels: Columns = ()
    layout: str | None = None
    sheet: str | None = None
    encoding: str | None = None
    columns: Sequence[str] = ()
    labelled: bool = True  # False for prediction, where annotations give no labels

    def __post_init__(self) -> None:
        if self.subject is not None and self.independent:
            raise InputError("--subject and --independent contradict each other. Give one of them.")
        for name, known in (("kind", KINDS), ("layout", LAYOUTS), ("outcome", OUTCOMES)):
            if (value := getattr(self, name)) is not None and value not in known:
                raise InputError(f"The {name} {value!r} is unknown. Use one of {listing(known)}.")
        for name, number in (("rate", self.rate), ("window", self.window)):
            if number is not None and not 0 < number < float("inf"):
                raise InputError(f"--{name} must be a positive number, not {number}.")
