"""The page that compares methods across data sets."""

from collections.abc import Iterator
from functools import partial

import pandas as pd

from unfool.comparison.ranking import ALPHA, Comparison
from unfool.plots import comparison as plots
from unfool.report.blocks import HALF, THIRD, Chart, Section, Table
from unfool.report.page import page

_MOST_CHARTS = 9


def render(comparison: Comparison) -> str:
    headline, *lines = comparison.verdict()
    pairs = comparison.pairs
    tiles = [
        (f"{len(comparison.scores):,}", "data sets"),
        (str(len(comparison.ranks)), "methods"),
        (f"{(pairs['better'] != '').sum()} of {len(pairs)}", "pairs told apart"),
    ]
    return page("Which method is better across data sets?", headline, lines, list(_sections(comparison)), tiles)


def _sections(comparison: Comparison) -> Iterator[Section]:
    about = (
        "Methods are ranked on each data set, and the ranks averaged. A bar joins methods that the tests below "
        "cannot tell apart, which does not show that they are equally good."
    )
    diagram = Chart(partial(plots.critical_difference, comparison), height=plots.diagram_height(comparison))
    yield Section("Ranks", [about, diagram])

    about = (
        "Wilcoxon's signed-rank test, two-sided and without the ties, with Holm's correction for testing every "
        f"pair. A method is called better if the corrected p is at most {ALPHA}. The test takes the data sets to "
        "be independent, and chosen before the scores were seen."
    )
    yield Section("Pairs", [about, Table(_pair_table(comparison), digits=4, caption="Counted for the first method")])

    # Where there are too many pairs to draw, those of the best-ranked method matter most.
    pairs = comparison.pairs
    shown = pairs if len(pairs) <= _MOST_CHARTS else pairs[pairs["first"] == comparison.ranks.index[0]]
    named = list(zip(shown["first"], shown["second"], strict=True))[:_MOST_CHARTS]
    size = HALF if len(named) < 3 else THIRD
    about = "Each point is a data set. On the diagonal the two methods tie."
    charts = [Chart(partial(plots.method_scatter, comparison, *pair), width=size, height=size) for pair in named]
    yield Section("Data set by data set", [about, *charts])

    if comparison.train_scores is not None:
        about = (
            "To win on some data sets is of use only if one can say beforehand on which. The expected gain is the "
            "difference in training scores, and the actual gain that in test scores. In the shaded quadrants the "
            "training scores picked the right method."
        )
        charts = [Chart(partial(plots.gain_plot, comparison, *pair), width=size, height=size) for pair in named]
        yield Section("Could one have known?", [about, *charts])

    scores = comparison.scores[comparison.ranks.index].reset_index(names="data set", allow_duplicates=True)
    left_out = [f"Left out for a missing score: {', '.join(comparison.left_out)}."] if comparison.left_out else []
    yield Section("Scores", [Table(scores, "The scores compared", digits=4, folded=True), *left_out])


def _pair_table(comparison: Comparison) -> pd.DataFrame:
    pairs = comparison.pairs
    table = pairs.assign(
        p=pairs["p"].map("{:.2g}".format),
        p_holm=pairs["p_holm"].map("{:.2g}".format),
        better=pairs["better"].replace("", "cannot tell"),
    )
    if "foreseen" in table:
        table["foreseen"] = table["foreseen"].astype(str) + " of " + table.pop("foreseeable").astype(str)
    return table.rename(columns={"mean_gain": "mean gain", "p_holm": "Holm's p", "foreseen": "winner foreseen"})
