"""A number's predictions against what was measured."""

from collections.abc import Iterator
from functools import partial

from unfool.audit.record import Record
from unfool.evaluation.scored import Scored
from unfool.plots import numbers as plots
from unfool.report.blocks import THIRD, Block, Chart, Section

ORDER = 25


def sections(result: Record) -> Iterator[Section]:
    if result.is_number:
        yield Section("Predicted and measured", agreement_blocks(result))


def agreement_blocks(result: Scored) -> list[Block]:
    about = (
        "Every point is a held-out prediction. R² is the share of the label's variance that they explain: 0 is as good "
        "as its mean, and less is worse. The limits of agreement are {:.3g} to {:.3g}. A model that knows little "
        "stays near the mean, which tilts the Bland-Altman plot."
    ).format(*result.agreement.limits)
    charts = {
        "Predicted against measured": plots.predicted_against_measured,
        "Residuals": plots.residuals,
        "Bland-Altman": plots.bland_altman,
    }
    return [about, *(Chart(partial(draw, result), "", THIRD, 3.2, title) for title, draw in charts.items())]
