"""Which features and channels matter on held-out subjects."""

from collections.abc import Iterator
from functools import partial

from unfool.audit.record import Record
from unfool.errors import count
from unfool.features.catalogue import describe
from unfool.plots import explanation
from unfool.report.blocks import HALF, WIDE, Block, Callout, Chart, Section

ORDER = 70


def sections(result: Record) -> Iterator[Section]:
    found = result.importance
    if not found.views:
        return
    lost = "R² was lost" if result.is_number else "probability the true class lost"
    about = (
        f"For {count(found.n_subjects, 'held-out subject')}, each feature or group was swapped for that of a random "
        f"training row. Bars show how much {lost}, and lines one standard error between "
        "subjects. Features that repeat each other can all look unimportant, and none is shown to be a cause."
    )
    if result.is_number and any(table["importance"].max() > 2 for table in found.views.values()):
        about += " Losses this large come from swaps that made rows unlike any real one, so read only their order."
    if found.share < 0.995:
        about += (
            f" This describes the chosen models on the {describe(found.features)} features, which had "
            f"{found.share:.0%} of the weight in the folds' choices."
        )
    blocks: list[Block] = [about]
    summary = f"The {' and '.join(found.views)} that held-out predictions depend on"
    if not result.above_chance:
        summary += "; this ranking may be noise"
        blocks.append(Callout("This ranking may be noise", ["The score's interval includes chance."], "warning"))
    height = 1.1 + 0.21 * min(explanation.MOST_BARS, max(map(len, found.views.values())))
    width = HALF if len(found.views) > 1 else WIDE
    for view in found.views:
        blocks.append(Chart(partial(explanation.importance, found, of=view), "", width, height, view.capitalize()))
    yield Section("What matters", blocks, summary)
