from contextlib import suppress
from pathlib import Path
from typing import Any

import click

from unfool.cli.console import say
from unfool.cli.options import reading_options
from unfool.errors import InputError, count, listing

_PAGE = "inspection.html"


@click.command()
@click.argument("data", type=click.Path(path_type=Path))
@reading_options
@click.option("--json", "as_json", is_flag=True, help="Print JSON.")
@click.option("--out", type=click.Path(file_okay=False, path_type=Path), metavar="DIR", help="Also draw the data.")
def inspect(data: Path, as_json: bool, out: Path | None, **reading: Any) -> None:
    """Show what is read from DATA, each guess made, and which options are still needed."""
    from unfool.audit.lockbox.keeping import without_locked
    from unfool.io import survey
    from unfool.storage.export import to_json
    from unfool.storage.files import publish

    found = survey(data, **reading)
    study = without_locked(found.data, also=out)
    if study.kind == "table" and not found.needs:
        study = _with_features_only(study, found.data, out)
    faults = _faults(study) if study.recorded else None
    facts = _facts(study, found.needs, faults)
    if out is not None:
        publish(out, {_PAGE: _page(study, faults).encode()})
        facts["report"] = str(out / _PAGE)
    if as_json:
        click.echo(to_json(facts), nl=False)
    else:
        say(_lines(facts))


def _with_features_only(study: Any, whole: Any, out: Path | None) -> Any:
    """Without the sites, cages and the like that `evaluate` takes out once it sees how they divide the labels."""
    from unfool.audit.checks.columns import named_column, without
    from unfool.audit.preparation import prepare
    from unfool.audit.provenance import Origin
    from unfool.data.notes import ColumnsLeftOut

    with suppress(InputError):  # Data that cannot be evaluated are still worth a look.
        whole.require_squarable()
        used = prepare(whole, Origin(data=whole.source, out=out)).data
        moved = [named_column(study, name, "set aside") for name in used.meta if name not in study.meta]
        notes = [note for note in used.notes if isinstance(note, ColumnsLeftOut) and note not in study.notes]
        return without(study, moved, "").changed(notes=(*study.notes, *notes))
    return study


def _faults(data: Any) -> tuple[Any, Any]:
    """The tables of the recordings' quality and of the rejected rows."""
    from unfool.audit.checks.rejections import rejections
    from unfool.evaluation.quality import recording_quality

    return recording_quality(data, lost=not _lockbox(data)), rejections(data)


def _page(data: Any, faults: tuple[Any, Any] | None) -> str:
    from unfool.data.labels import in_ranges
    from unfool.evaluation.overview import overview
    from unfool.evaluation.signal_view import view_and_sample
    from unfool.report.inspection import render
    from unfool.report.sections.signal import signal_section

    data.require_squarable()
    shown = data.changed(labels=in_ranges(data.labels)) if data.outcome == "number" else data
    if faults is None:
        return render(shown, overview(shown))
    quality, rejections = faults
    view, sample = view_and_sample(data, quality)
    look = overview(sample if data.on_disk else shown) if len(sample) else None
    return render(shown, look, signal_section(view, rejections))


def _facts(data: Any, needs: dict[str, str], faults: tuple[Any, Any] | None) -> dict[str, Any]:
    import pandas as pd

    from unfool.audit.checks.columns import missing_cells
    from unfool.data import beats
    from unfool.data.dataset import groups
    from unfool.data.kinds import SERIES_KINDS

    lengths = data.lengths.tolist() if data.kind in SERIES_KINDS else None
    classes = pd.Series(data.labels).value_counts().sort_index()
    return {
        "kind": data.kind,
        "rows": len(data),
        "subjects": None if "subject" in needs else len(pd.unique(data.subjects)),
        "independent": data.independent and "subject" not in needs,
        "recordings": groups(data.subjects, data.recordings).max() + 1,
        "outcome": None if "label" in needs else data.outcome,
        "classes": None if "label" in needs or data.outcome == "number" else classes.to_dict(),
        "range": [classes.index[0], classes.index[-1]] if data.outcome == "number" else None,
        "columns": [] if data.kind == "rr" else data.columns,
        "other_columns": list(data.meta),
        "rate": data.rate,
        "length": lengths and [min(lengths), max(lengths)],
        "missing": None if data.on_disk else missing_cells(data),
        "beats": beats.summary(data.judged_beats()) if data.kind == "rr" else None,
        **(_signal_facts(data, *faults) if faults else dict.fromkeys(["preparation", "rejections", "quality"])),
        "lockbox": _lockbox(data),
        "guesses": data.notes,
        "needs": needs,
    }


def _lockbox(data: Any) -> str | None:
    from unfool.data.notes import LockedOut

    return next((note for note in data.notes if isinstance(note, LockedOut)), None)


def _signal_facts(data: Any, quality: Any, table: Any) -> dict[str, Any]:
    from unfool.evaluation.quality import quality_line
    from unfool.signal.description import described

    n_rejected = int(table["rejected"].sum()) if _lockbox(data) else len(data.recorded.rejected)
    by_subject = table[table["rejected"] > 0].to_dict("records")
    return {
        "preparation": described(data.preparation) or None,
        "rejections": {"rows": len(data) + n_rejected, "rejected": n_rejected, "by_subject": by_subject},
        "quality": quality_line(quality),
    }


def _lines(facts: dict[str, Any]) -> list[str]:
    kind, classes, columns = facts["kind"], facts["classes"], facts["columns"]
    shown = {
        "Kind": kind + (f", at {facts['rate']:g} Hz" if facts["rate"] else ""),
        "Rows": f"{facts['rows']:,}"
        + (f", from {count(facts['recordings'], 'recording')}" if facts["recordings"] < facts["rows"] else ""),
        "Subjects": "not known yet"
        if facts["subjects"] is None
        else f"{facts['subjects']:,}" + (", taken as independent" if facts["independent"] else ""),
        "Classes": _classes(classes) if classes else not facts["range"] and "not known yet",
        "Label": facts["range"] and "a number, from {:g} to {:g}".format(*facts["range"]),
        "Channels" if facts["length"] else "Features": columns and f"{len(columns):,}: {listing(columns)}",
        "Length": facts["length"]
        and " to ".join(f"{n:,}" for n in dict.fromkeys(facts["length"]))
        + (" entries" if kind == "rr" else " samples"),
        "Other columns": listing(facts["other_columns"]),
        "Missing": facts["missing"] and count(facts["missing"], "value"),
        "Beats": facts["beats"],
        "Preparation": facts["preparation"],
        "Rejected": (lost := facts["rejections"]) and f"{lost['rejected']:,} of {count(lost['rows'], 'row')}",
        "Quality": facts["quality"],
        "Lockbox": facts["lockbox"] and facts["lockbox"].removeprefix("Lockbox: "),
        "Report": facts.get("report"),
    }
    lines = [f"{title:<15}{text}" for title, text in shown.items() if text]
    guesses = [note for note in facts["guesses"] if note not in (facts["preparation"], facts["lockbox"])]
    for title, items in (("Guesses", guesses), ("Needed to evaluate", facts["needs"].values())):
        lines += ["", title, *(f"- {item}" for item in items)] if items else []
    return lines


def _classes(classes: dict[str, int], most: int = 20) -> str:
    shown = [f"{label!r} ({count(n, 'row')})" for label, n in list(classes.items())[:most]]
    return f"{len(classes):,}: " + ", ".join(shown) + (" and more" if len(classes) > most else "")
