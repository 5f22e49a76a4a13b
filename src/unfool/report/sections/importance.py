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
    shown = f"how much {lost}"
    if in_shares := [view for view in found.views if found.in_shares(view)]:
        share = "each one's share of the squared error that all these swaps added"
        shown = share if len(in_shares) == len(found.views) else f"{shown} (for {' and '.join(in_shares)}, {share})"
    about = (
        f"For {count(found.n_subjects, 'held-out subject')}, each feature or group was swapped for that of a random "
        f"training row. Bars show {shown}, and lines one standard error between "
        "subjects. Features that repeat each other can all look unimportant, and none is shown to be a cause."
    )
    if in_shares:
        about += " The swaps made rows unlike any real one, so the error's own size would say nothing."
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
