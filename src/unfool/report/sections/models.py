"""The models side by side, and the test against chance."""

from collections.abc import Iterator
from functools import partial

from unfool.audit.conclusion import p_text
from unfool.audit.record import Record
from unfool.audit.wording import permutation_sentence
from unfool.errors import count
from unfool.plots import performance as plots
from unfool.report.blocks import Block, Chart, Items, Section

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
        ["The final model averages these, each fitted to all rows:", Items(members)] if members[1:] else []
    )
    yield Section("Models", [about, chart, *final], "Each model's own score, and what the final model is made of")
    if result.permutation is not None:
        about = (
            f"{permutation_sentence(result)} It gave p = {p_text(result.permutation.p_value)}."
        ) + " The best of many candidates lies above chance even with shuffled labels." * (not result.is_number)
        chart = Chart(partial(plots.permutation_null, result), height=2.4)
        yield Section("Against chance", [about, chart], "The permutation test: scores with shuffled labels")
