"""The honest score beside the tempting wrong ones, and the three sets of windowed data."""

from collections.abc import Iterator
from functools import partial

from unfool.audit.record import Record
from unfool.evaluation.outcomes import METRICS
from unfool.plots import audit as plots
from unfool.report.blocks import Chart, Section, Table

ORDER = 20


def sections(result: Record) -> Iterator[Section]:
    about = (
        "The same data, scored in the ways that tempt. Only the last line says how the model will do on "
        f"{result.question.unseen}. The others are shown so that you can recognise them elsewhere; they had no "
        "say in the result."
    )
    if result.metric != (summed := result.outcome.summed.metric) or result.level != "row":
        about += f" Unlike the headline, every line is the {METRICS[summed]} of rows."
    if (n_rows := result.ladder.attrs["rows"]) < result.n_rows:
        about += f" The lines that need new fits used a sample of {n_rows:,} rows."
    reasons = result.ladder[["title", "score", "why"]].set_axis(["Way of scoring", "Score", "What happened"], axis=1)
    yield Section(
        "How it could have lied",
        [about, ladder_chart(result), Table(reasons, "What each way of scoring did", folded=True)],
    )
    if (sets := result.three_sets) is not None:
        about = (
            "Windows can be stacked as rows, averaged per recording, or averaged per subject and label. Averaging "
            "leaves fewer rows, which a model fits more easily, and fewer near-copies for a random split to reward. "
            "Each model has the number of components that looks best under the random split, so none of these "
            "scores is a result to report."
        )
        headings = ["Set", "Rows", "Model", "Components", "Training", "Random split", "By subject"]
        table = Table(sets.set_axis(headings, axis=1), "The figures", folded=True)
        chart = Chart(partial(plots.three_sets, result), height=3.4)
        yield Section("Windows or averages", [about, chart, table], "How averaging windows changes the apparent score")


def ladder_chart(result: Record) -> Chart:
    return Chart(partial(plots.ladder, result), height=0.9 + 0.33 * len(result.ladder))
