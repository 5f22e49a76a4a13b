"""The features that subset searches kept, and the decision boundary where there are two features."""

from collections.abc import Iterator
from functools import partial

from unfool.audit.record import Record
from unfool.plots.boundary import decision_boundary, subset_frequency
from unfool.report.blocks import HALF, Chart, Section

ORDER = 72


def sections(result: Record) -> Iterator[Section]:
    if result.subsets:
        about = (
            "Each fold ran its own search, without the subjects that it was tested on. A feature that nearly every "
            "fold kept is a stable choice, though that alone does not show that it predicts: folds share most of "
            "their subjects. Features that carry the same information take turns."
        )
        charts = [
            Chart(partial(subset_frequency, result, model=title), width=HALF, height=3.6, title=title)
            for title in result.subsets
        ]
        yield Section("Features chosen", [about, *charts], "How many folds kept each feature")
    if result.boundary is not None:
        about = (
            "The regions are those of the final model, which was fitted to every row. Ringed rows were "
            "predicted wrongly while their subject was held out."
        )
        chart = Chart(partial(decision_boundary, result), width=HALF, height=4.4)
        yield Section("Decision boundary", [about, chart], "The final model's regions in the plane of its two features")
