"""The models side by side, and the test against chance."""

from collections.abc import Iterator
from functools import partial

from unfool.audit.record import Record
from unfool.errors import count
from unfool.plots import performance as plots
from unfool.report.blocks import Block, Chart, Items, Section
from unfool.report.verdict import against_chance

ORDER = 50


def sections(result: Record) -> Iterator[Section]:
    specs = result.candidates.specs
    about = (
        f"{count(result.candidates.n_candidates, 'candidate')} took part. The top line is the result: "
        "it pays for the choice among them. A model that looks better here was picked out after seeing the "
        "test subjects, so its score is too hopeful to report."
    )
    chart = Chart(partial(plots.model_comparison, result), height=1.3 + 0.25 * len(specs))
    members = [f"{member.title}, weight {member.weight:.2f}" for member in result.model.members]
    final: list[Block] = (
        ["The final model averages these, each fitted to all subjects:", Items(members)] if members[1:] else []
    )
    yield Section("Models", [about, chart, *final])
    if result.permutation is not None:
        about = (
            f"{against_chance(result)} Labels were moved in whole blocks, never row by row, and every tested "
            "candidate was refitted each time. The best of many lies above chance even with shuffled labels."
        )
        yield Section("Against chance", [about, Chart(partial(plots.permutation_null, result), height=2.4)])
