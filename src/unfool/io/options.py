"""What the user says about their files."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, fields, replace
from typing import TYPE_CHECKING, Any

from unfool.errors import InputError, listing
from unfool.signal.settings import PREPARED_KINDS, Settings

if TYPE_CHECKING:
    from unfool.io.axes import Range
    from unfool.signal.preparation import Preparation

KINDS = ("table", "spectra", "signal", "rr", "peaks", *PREPARED_KINDS)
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
    range: tuple["Range", ...] = ()
    labelled: bool = True  # False for prediction, where annotations give no labels
    events: str | None = None
    classes: Mapping[str, str] | None = None
    settings: Settings | None = None  # for signals that are to be prepared; `kind` is then "signal"
    preparation: "Preparation | None" = None  # one that is settled already, in place of `settings`
    event_label: str | None = None  # the column of the event files that holds the label
    samples: bool = True  # False where a file's header is enough
    held: Mapping[str, Any] | None = None  # by name: the tables or MNE's objects that stand in for files

    @classmethod
    def of(cls, **keywords: Any) -> "Options":
        asked = {field.name: keywords.pop(field.name, None) for field in fields(Settings)}
        kind, known = asked.pop("kind"), keywords.get("preparation")
        parts = _ranges(keywords.pop("range", None))
        if parts and (kind := kind or "spectra") != "spectra":
            raise InputError(f"--range is for spectra, and these data are {kind}. Drop it, or correct --kind.")
        options = cls(kind=kind, range=parts, classes=_classes(keywords.pop("classes", None)), **keywords)
        given = [name for name, value in (asked | {"events": options.events}).items() if value not in (None, "")]
        if known is not None:
            return replace(options, kind="signal", events=options.events or known.events or None)
        if given and kind not in (None, "signal", *PREPARED_KINDS):
            raise InputError(f"--{given[0]} is for signals, and these data are {kind}. Drop it, or correct --kind.")
        if given or kind in PREPARED_KINDS:
            return replace(options, kind="signal", settings=Settings.of(kind or "", **asked))
        return options

    @property
    def prepared_kind(self) -> str | None:
        """None for data that are taken as they are, and empty while the files are yet to tell."""
        return how.kind if (how := self.preparation or self.settings) else None

    @property
    def epoch(self) -> tuple[float, float] | None:
        return how.epoch if (how := self.preparation or self.settings) else None

    @property
    def codes(self) -> Sequence[str]:
        """The events that count; all, if empty."""
        return list(self.classes or (self.preparation.codes if self.preparation else ()))

    def preparing(self, kind: str) -> "Options":
        """As this kind, unless the user has said what the data are."""
        if self.prepared_kind or self.kind not in (None, "signal"):
            return self
        if self.kind and self.settings is None and kind != "signal":
            return self
        return replace(self, kind="signal", settings=replace(self.settings or Settings(), kind=kind))

    def __post_init__(self) -> None:
        if self.subject is not None and self.independent:
            raise InputError("--subject and --independent contradict each other. Give one of them.")
        for name, known in (("kind", KINDS), ("layout", LAYOUTS), ("outcome", OUTCOMES)):
            if (value := getattr(self, name)) is not None and value not in known:
                raise InputError(f"The {name} {value!r} is unknown. Use one of {listing(known)}.")
        for name, number in (("rate", self.rate), ("window", self.window)):
            if number is not None and not 0 < number < float("inf"):
                raise InputError(f"--{name} must be a positive number, not {number}.")


def _ranges(given: Any) -> tuple["Range", ...]:
    if given is None or (isinstance(given, Sequence) and not given):
        return ()
    from unfool.io.axes import ranges  # `unfool --help` imports this module, and must not load NumPy.

    return ranges(given, f"--range must be LO:HI on the spectra's axis, as in 600:1800,2800:3100, and not {given!r}.")


def _classes(given: Any) -> dict[str, str] | None:
    """From `CODE=NAME,...`, where a bare code is its own name, or from a mapping."""
    if not given:
        return None
    listed = given.split(",") if isinstance(given, str) else given
    pairs = given.items() if isinstance(given, Mapping) else ((str(one).split("=", 1) * 2)[:2] for one in listed)
    classes: dict[str, str] = {}
    for code, name in ((plain_code(code), str(name).strip()) for code, name in pairs):
        if not code or not name or classes.setdefault(code, name) != name:
            raise InputError(f"--classes must give each code one name, as in 1=rest,2=task,3=task, and not {given!r}.")
    return classes


def plain_code(text: object) -> str:
    """An event's code, however it is spaced, and a whole number however it is written.

    >>> plain_code("2.0"), plain_code(" S  1"), plain_code("n/a")
    ('2', 'S 1', '')
    """
    code = " ".join(str(text).split())
    return "" if code == "n/a" else code.removesuffix(".0") if code[:-2].lstrip("-").isdigit() else code
