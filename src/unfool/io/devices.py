"""What the text exports of devices say about their columns and their rate."""

import json
import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace

import numpy as np

from unfool.data import numerals
from unfool.data.table import Table
from unfool.io import names
from unfool.io.bookkeeping import TRIGGER, unix_unit
from unfool.io.options import Options
from unfool.signal.channels import sort_by_name

STATUS = "status"
EMPATICA = {"ACC": ("ACC x", "ACC y", "ACC z"), "BVP": ("BVP",), "EDA": ("EDA",), "HR": ("HR",), "TEMP": ("TEMP",)}
EMPATICA_UNITS = {"ACC": "g/64", "BVP": "", "EDA": "uS", "HR": "bpm", "TEMP": "degC"}
_EMPATICA_RATES = {32: "ACC", 64: "BVP", 4: "EDA", 1: "HR"}
_RATE = re.compile(
    r"(?i)(?:sampl(?:e|ing)[ _]?(?:rate|freq(?:uency)?)|\bfs|\bsrate)[ _]?[(\[]?(k?hz)?[)\]]?[\"':=,;\s]+"
    r"([0-9]{1,9}(?:[.,][0-9]{1,9})?) ?(k?hz)?"
)
_STEP = re.compile(r"^([0-9]*\.?[0-9]+) (m?)sec/sample|^Interval=\s*([0-9]*\.?[0-9]+) (m?)s\b")
_MUSE_STATUS = re.compile(r"HeadBandOn|HSI_.*|Battery")
_MUSE_DERIVED = re.compile(r"(Delta|Theta|Alpha|Beta|Gamma)_.*|Mellow|Concentration")


@dataclass(frozen=True)
class Export:
    """`table` has the device's names for its columns, and only samples. `aside` has the columns that are no
    measurements, each a TRIGGER or a STATUS. `sorts` is for channels whose names mislead. `remarks` is a column
    whose entries stand on lines of their own.
    """

    table: Table
    device: str = ""
    rate: float | None = None
    aside: dict[str, str] = field(default_factory=dict)
    sorts: dict[str, str] = field(default_factory=dict)
    remarks: str | None = None


def recognise(table: Table, options: Options) -> Export:
    """Any other table is given as it is, with the rate that the lines above it may state."""
    for known in (_openbci, _opensignals, _muse, _polar, _biopac, _empatica):
        if export := known(table, options):
            return replace(export, rate=export.rate or _stated_rate(table.preamble))
    return Export(table, rate=_stated_rate(table.preamble))


def _stated_rate(lines: Sequence[str]) -> float | None:
    """If the lines state one rate, and no other."""
    rates = {
        float(number.replace(",", ".")) * (1000 if "k" in (before + after).lower() else 1)
        for line in lines
        for before, number, after in _RATE.findall(
            re.sub(r"(?<![0-9])([0-9]{1,3})[,' \xa0\u202f]([0-9]{3})\b", r"\1\2", line)
        )
    }
    steps = ((a or c, b or d) for line in lines for a, b, c, d in _STEP.findall(line.replace(",", ".")))
    rates |= {float(f"{(1000 if milli else 1) / float(step):.6g}") for step, milli in steps if float(step)}
    return (rates.pop() or None) if len(rates) == 1 else None


def _renamed(table: Table, called: Sequence[str], first_row: int = 0) -> Table:
    columns = {
        name: column[first_row:] for name, column in zip(names.distinct(called), table.columns.values(), strict=True)
    }
    line = (lambda row: own(row + first_row)) if (own := table.line) else None
    notes = [note for note in table.notes if "header" not in note]
    return replace(table, columns=columns, named=True, line=line, block=None, notes=notes)


def _openbci(table: Table, options: Options) -> Export | None:
    if not table.named and any(line.startswith("%OpenBCI") for line in table.preamble[:1]):
        table = _renamed(table, _openbci_names(table))
    if "EXG Channel 0" not in table.names[:2]:
        return None
    aside = {name: STATUS for name in table.names if name.startswith(("Other", "Not Used"))}
    aside |= {name: TRIGGER for name in table.names if name.startswith("Digital Channel")}
    # The board writes zeros for its analog pins unless it is switched to them.
    analog = [name for name in table.names if name.startswith("Analog Channel")]
    if not any(numerals.parse(table.column(name), table.decimal)[0].any() for name in analog):
        aside |= dict.fromkeys(analog, STATUS)
    return Export(table, "OpenBCI", aside=aside, sorts=dict.fromkeys(analog, "other"))


def _openbci_names(table: Table) -> list[str]:
    """Before version 5 there is no header: a counter, the board's channels, three of motion, and perhaps the time."""
    first = [str(table.column(name, 1)[0].as_py()).strip() for name in table.names]
    stamps = [cell for cell in first[-2:] if ":" in cell or (cell.isdecimal() and unix_unit(float(cell)))]
    n_values = max(len(first) - 1 - len(stamps), 0)
    n_channels = next((n for n in (16, 8, 4) if n <= n_values), n_values)
    return [
        "Sample Index",
        *(f"EXG Channel {j}" for j in range(n_channels)),
        *(f"Accel Channel {j}" if j < 3 else "Other" for j in range(n_values - n_channels)),
        *("Timestamp (Formatted)" if ":" in cell else "Timestamp" for cell in stamps),
    ][: len(first)]


def _opensignals(table: Table, options: Options) -> Export | None:
    """The second line describes each device in JSON, and their columns follow one another."""
    if table.named or len(table.preamble) < 2 or "OpenSignals" not in table.preamble[0]:
        return None
    with suppress(ValueError, TypeError, KeyError, AttributeError, RecursionError):
        devices = sorted(json.loads(table.preamble[1].lstrip("# ")).values(), key=lambda one: one.get("position", 0))
        called = [str(name) for device in devices for name in device["column"]]
        table, sorts, end = _renamed(table, called), {}, 0
        for device in devices:
            end += len(device["column"])
            sensors = [str(sensor) for sensor in device.get("sensor", ())]
            # The ports A1 and A2 would pass for electrodes on the ears.
            for name, sensor in zip(table.names[:end][::-1], sensors[::-1], strict=False):
                sorts[name] = "" if sensor == "RAW" else sort_by_name(sensor.partition("BIT")[0]) or "other"
        own = dict(zip(table.names, called, strict=True))
        aside = {name: TRIGGER for name in own if re.fullmatch(r"[IO][1-4]|DI|DO", own[name])}
        return Export(table, "OpenSignals", aside=aside, sorts=dict.fromkeys(table.names, "") | sorts)
    return None


def _muse(table: Table, options: Options) -> Export | None:
    if table.names[:2] == ("timestamps", "TP9"):
        return Export(table, "muse-lsl")
    if table.names[0] != "TimeStamp" or not {"RAW_TP9", "Delta_TP9"} & {*table.names}:
        return None
    aside = {name: STATUS for name in table.names if _MUSE_STATUS.fullmatch(name)}
    sorts = {name: "other" for name in table.names if _MUSE_DERIVED.fullmatch(name)}
    sorts |= {name: "eeg" for name in table.names if name.startswith("RAW_")}
    remarks = names.find(table.names, "Elements")
    return Export(table, "Mind Monitor", None, aside | ({remarks: TRIGGER} if remarks else {}), sorts, remarks)


def _polar(table: Table, options: Options) -> Export | None:
    known = table.names[0] in ("Phone timestamp", "Phone Data RX timestamp")
    return Export(table, "Polar Sensor Logger") if known else None


def _biopac(table: Table, options: Options) -> Export | None:
    """Each channel's name and unit stand above the header, and its number of samples below."""
    if len(table.preamble) < 3 or not table.preamble[1].endswith("sec/sample"):
        return None
    codes, described = [name for name in table.names if re.fullmatch("CH[0-9]+", name)], table.preamble[3:]
    called = dict(zip(codes, described[::2], strict=True)) if len(described) == 2 * len(codes) else {}
    first = [str(table.column(name, 1)[0].as_py()).strip() for name in codes]
    has_counts = all(map(str.isdecimal, first)) and str(len(table) - 1) in first
    return Export(_renamed(table, [called.get(name, name) for name in table.names], int(has_counts)), "AcqKnowledge")


def _empatica(table: Table, options: Options) -> Export | None:
    """One sensor's file: a line with the start, as a Unix time or a date, a line with the rate, and then samples."""
    if len(table.names) not in (1, 3) or len(table) < 3:
        return None
    if table.named and not re.match(r"[0-9]{4}-[0-9]{2}-[0-9]{2} [0-9:]{8}", table.names[0]):
        return None
    n_lines = 1 if table.named else 2
    head = np.array([numerals.parse(table.column(name, 3), table.decimal)[0] for name in table.names])
    rate, sample = head[0, n_lines - 1 : n_lines + 1]
    sensor = _EMPATICA_RATES.get(rate)
    if not sensor or len(EMPATICA[sensor]) != len(head) or not (table.named or unix_unit(head[0, 0]) == 1):
        return None
    if (head[:, :n_lines] != head[0, :n_lines]).any() or abs(sample) > 1e6:
        return None
    channels = EMPATICA[sensor]
    if sensor == "EDA":  # The thermometer has the same rate, so only the file's name can tell.
        said = re.findall("EDA|TEMP", table.path.name.upper())
        channels = EMPATICA[said[-1]] if said else ("value",)
    return Export(_renamed(table, channels, first_row=n_lines), "Empatica", float(rate))
