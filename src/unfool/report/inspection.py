"""The page of `unfool inspect`: what the data look like before any model."""

from functools import partial

import numpy as np
import pandas as pd

from unfool.data.dataset import Dataset
from unfool.data.kinds import VECTOR_KINDS
from unfool.errors import count, listing
from unfool.evaluation.overview import GAMMA, Overview, row_names
from unfool.features.catalogue import describe
from unfool.plots import overview as plots
from unfool.plots.traces import traces
from unfool.report.blocks import HALF, WIDE, Block, Chart, Items, Section, Table
from unfool.report.page import page

_MOST_LINES = 30


def render(data: Dataset, look: Overview | None, signal: Section | None = None) -> str:
    """`look` may be of a sample of the rows. A `signal` section takes the place of the plain rows."""
    sizes = {"rows": len(data), "subjects": len(pd.unique(data.subjects)), "classes": len(pd.unique(data.labels))}
    if data.outcome == "number":
        sizes["ranges of the label"] = sizes.pop("classes")
    tiles = [(f"{size:,}", name) for name, size in sizes.items()]
    if look is None:
        headline, lines, sections = "The rows are too few or too alike to have components.", [], []
    else:
        tiles.append((f"{len(look.outliers):,}", "outliers"))
        headline, *lines = _summary(look)
        sections = [_components(look), _outliers(look, len(look.data) == len(data)), _clusters(look)]
        if len(look.data) < len(data):
            files = count(len(pd.unique(look.data.places["recording"])), "recording")
            lines.append(
                f"The study is large, so components, outliers and clusters are of {len(look.data):,} rows from {files}."
            )
    return page("A first look at the data", headline, lines, [signal or _rows(data), *sections, _contents(data)], tiles)


def _has_subjects(data: Dataset) -> bool:
    return 1 < len(pd.unique(data.subjects)) < len(data)


def _summary(look: Overview) -> list[str]:
    data = look.data
    found = {"labels": look.agreement(data.labels)} if len(pd.unique(data.labels)) > 1 else {}
    found |= {"subjects": look.agreement(data.subjects)} if _has_subjects(data) else {}
    if not found:
        return [f"The first two components hold {look.explained[:2].sum():.0%} of the variance."]
    best = max(found, key=found.__getitem__)
    neither = "neither labels nor subjects" if len(found) > 1 else f"something other than the {best}"
    headline = f"The rows cluster {'mostly' if found[best] > 0.5 else 'partly'} by their {best}."
    figures = " and ".join(f"{value:.2f} with the {name}" for name, value in found.items())
    lines = [
        headline if found[best] > 0.2 else f"The largest differences between rows follow {neither}.",
        f"Agreement of the clusters is {figures}, where 1 is perfect and 0 is chance.",
        "This is no test of whether the labels can be predicted: the command unfool evaluate answers that.",
    ]
    if best == "subjects" and found[best] > 0.2:
        lines.append(
            "Warning: a subject's rows resemble each other, so a random split of rows would flatter any model."
        )
    return lines


def _rows(data: Dataset) -> Section:
    if data.kind in VECTOR_KINDS:
        title = "Spectra" if data.kind == "spectra" else "Rows"
        return Section(title, [Chart(partial(traces, data), "Up to 40 rows, shared among the classes.", height=3.8)])
    channels = range(min(len(data.columns), 4))
    width = WIDE if len(channels) == 1 else HALF
    charts = [Chart(partial(plots.recordings, data, channel=channel), width=width) for channel in channels]
    return Section("Recordings", ["The start of the first recording of each class, for up to eight classes.", *charts])


def _components(look: Overview) -> Section:
    data = look.data
    what = "columns" if data.kind in VECTOR_KINDS else f"{describe(look.features)} features"
    fitted = f"a sample of {len(look.sample):,} rows" if len(look.sample) < len(data) else "all rows"
    about = (
        f"PCA of the {'autoscaled' if look.features.autoscale else 'centred'} {what}, fitted to {fitted} without their "
        f"labels. The first {count(len(look.explained), 'component')} hold {look.explained.sum():.1%} of the variance."
    )
    ways = ["labels", "subjects"] if _has_subjects(data) else ["labels"]
    width = HALF if len(ways) > 1 else WIDE
    scores = [Chart(partial(plots.pca_scores, look, by=by), "", width, 4.2, f"Scores, by {by[:-1]}") for by in ways]
    loadings = Chart(partial(plots.pca_loadings, look), title="Loadings", height=3.6)
    return Section("Principal components", [about, *scores, loadings])


def _outliers(look: Overview, numbered: bool) -> Section:
    data, rows = look.data, look.outliers[:_MOST_LINES]
    about = (
        f"Each row's distance to a PCA model of {count(look.n_components, 'component')} that was fitted without it, "
        "and without any group of rows far from the bulk, since those would mask each other. "
        f"Well-behaved data have a row beyond the limit about {GAMMA:.0%} of the time. Check such rows for errors of "
        "measurement, but do not drop a row only because it is unusual: new data will have such rows too."
    )
    if look.classes_apart:
        about += f" A class that lies apart as a whole is measured from itself: {listing(look.classes_apart)}."
    blocks: list[Block] = [about, Chart(partial(plots.outlier_distances, look))]
    if len(rows):
        table = {"Row": rows + 1} if numbered else {}
        table |= {"Name": row_names(data)[rows], "Label": data.labels[rows].astype(str)}
        table |= {"Subject": data.subjects[rows].astype(str)} if _has_subjects(data) else {}
        caption = f"The farthest {len(rows)} of {len(look.outliers):,}." if len(rows) < len(look.outliers) else ""
        blocks.append(Table(pd.DataFrame(table | {"Distance / limit": look.reduced_distance[rows]}), caption))
    return Section("Outliers", blocks)


def _clusters(look: Overview) -> Section:
    labels = look.data.labels
    about = (
        "Ward's clustering of the scores. Long runs of one colour mean that similar rows share a label or a subject. "
        "Agreement is the adjusted Rand index, with the tree cut into as many clusters as there are labels or subjects."
    )
    blocks: list[Block] = [about, Chart(partial(plots.dendrogram, look), height=3.6)]
    if 1 < len(pd.unique(labels)) <= 15:
        counts = pd.crosstab(labels[look.sample].astype(str), look.clusters(labels)).add_prefix("Cluster ")
        blocks.append(Table(counts.rename_axis("Label").reset_index(), "Rows by label and cluster."))
    return Section("Clusters", blocks)


def _contents(data: Dataset) -> Section:
    subjects = pd.Series(data.subjects).groupby(np.asarray(data.labels))
    table = pd.DataFrame({"Subjects": subjects.nunique(), "Rows": subjects.size()}).rename(index=str)
    shown = Table(table.rename_axis("Class").reset_index(), "Classes", folded=len(table) > _MOST_LINES)
    return Section("What was read", [shown, Items(data.notes)])
