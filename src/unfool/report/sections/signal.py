"""The signals before and after preparation. The page of `unfool inspect` has this section too."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

import pandas as pd

from unfool.audit.checks.rejections import rejections
from unfool.audit.record import Record
from unfool.errors import count
from unfool.evaluation.quality import quality_line
from unfool.evaluation.signal_view import SignalView
from unfool.plots import signals as plots
from unfool.report.blocks import HALF, THIRD, WIDE, Block, Chart, Section, Table
from unfool.signal.preparation import FAULTS

ORDER = 85
_MOST_LINES = 50


def sections(result: Record) -> Iterator[Section]:
    if result.signal:
        table = rejections(result.data)
        section = signal_section(result.signal, table[table["subject"].isin(result.data.subjects)])
        yield replace(section, summary="As recorded and as prepared, and each recording's quality")


def signal_section(view: SignalView, rejected: pd.DataFrame) -> Section:
    """`rejected` is a table of `rejections`."""
    about = quality_line(view.quality)
    if view.n_rows:
        about += f" The means are of {count(view.n_rows, 'row')} from {count(view.n_recordings, 'recording')}."
    blocks: list[Block] = [about]
    if view.examples:
        caption = "↕ is the height of a line, which the classes share."
        blocks.append(Chart(partial(plots.signal_stretches, view), caption, height=0.45 + 0.62 * len(view.examples)))
    return Section("The signal", [*blocks, *_small_charts(view), _quality(view.quality), *_rejections(rejected)])


def _small_charts(view: SignalView) -> list[Chart]:
    drawn = {
        title + f": {sort.upper() if len(sort) == 3 else sort}" * (len(means) > 1): partial(plot, view, sort=sort)
        for title, plot, means in (
            ("Mean wave", plots.evoked_wave, view.evoked),
            ("Mean spectrum", plots.mean_spectrum, view.spectra),
        )
        for sort in means
    }
    if view.quality[["bad", "rejected"]].any(axis=None):
        drawn["Quality"] = partial(plots.recording_quality, view)
    width = WIDE if len(drawn) == 1 else THIRD if len(drawn) % 3 == 0 else HALF
    caption = "In the channel where the classes differ most."
    return [Chart(draw, caption * title.startswith("Mean wave"), width, 2.6, title) for title, draw in drawn.items()]


def _quality(quality: pd.DataFrame) -> Table:
    worst = quality[:_MOST_LINES]
    table = {"Recording": worst["name"], "Seconds": worst["seconds"].round().astype(int)}
    table |= {f"{fault.capitalize()} %": 100 * worst[fault] for fault in FAULTS}
    table |= {"Rows": worst["rows"], "Rejected": worst["rejected"], "Dead channels": worst["dead"].map(", ".join)}
    return Table(pd.DataFrame(table), f"Quality of each recording, {_which(quality)}", folded=True)


def _rejections(table: pd.DataFrame) -> Iterator[Table]:
    if not table["rejected"].any():
        return
    table = table.astype({"subject": str, "label": str})
    classes = table.groupby("label", as_index=False)[["rows", "rejected"]].sum().assign(subject="All")
    classes, subjects = (
        one.assign(share=100 * one["rejected"] / one["rows"]).sort_values("share", ascending=False, kind="stable")
        for one in (classes, table[table["rejected"] > 0])
    )
    headings = {"subject": "Subject", "label": "Class", "rows": "Rows", "rejected": "Rejected", "share": "%"}
    shown = pd.concat([classes[:_MOST_LINES], subjects[:_MOST_LINES]])[list(headings)].rename(columns=headings)
    yield Table(shown, f"Rejected rows by class, then by subject, {_which(subjects)}", digits=1, folded=True)


def _which(table: pd.DataFrame) -> str:
    return "the worst first" if len(table) <= _MOST_LINES else f"the worst {_MOST_LINES} of {len(table):,}"
