"""Error curves and score plots of the latent models."""

from collections.abc import Iterator
from functools import partial

from unfool.audit.record import Record
from unfool.plots.components import error_curve, score_plot
from unfool.report.blocks import HALF, THIRD, WIDE, Block, Chart, Section

ORDER = 60


def sections(result: Record) -> Iterator[Section]:
    specs = [result.candidates.specs[number] for number in sorted(view.spec for view in result.latent.values())]
    if not specs:
        return
    width = THIRD if len(specs) % 3 == 0 else HALF
    curves = [
        Chart(partial(error_curve, result, model=spec.name), width=width, height=3, title=spec.title)
        for spec in specs
        if len(spec.settings) > 1
    ]
    height = 3.2 + 0.2 * min(len(result.design.classes) // 3, 10)
    width = width if len(result.design.classes) < 9 else HALF if len(result.design.classes) <= 12 else WIDE
    scores = [
        Chart(partial(score_plot, result, model=spec.name), width=width, height=height, title=spec.title)
        for spec in specs
    ]
    about_curves = (
        "Training error keeps falling as components are added; error on held-out subjects does not. Dots mark the "
        "minima. The validation minimum is picked in hindsight, so it is lower than a new study would find."
    )
    about_scores = (
        "The first two components, with the share of variance that each explains. The projection was fitted without "
        "the outlined subjects, so only they show how a new subject would land."
    )
    first: list[Block] = [about_curves, *curves] if curves else []
    summary = "Error against the number of components, and score plots" if curves else "Score plots"
    yield Section("Components", [*first, about_scores, *scores], summary)
