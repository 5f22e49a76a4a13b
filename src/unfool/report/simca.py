"""The report of a SIMCA study, and its verdict in a few lines."""

from __future__ import annotations

from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from unfool.data.notes import LockedOut
from unfool.errors import count, listing
from unfool.features.catalogue import describe
from unfool.plots import simca as plots
from unfool.report.blocks import HALF, THIRD, WIDE, Block, Chart, Items, Section, Table
from unfool.report.page import page

if TYPE_CHECKING:
    from unfool.evaluation.simca.results import Batch, SimcaStudy

_MOST_CLASSES, _MOST_LINES, _MOST_EXPLAINED, _MOST_TILED, _MOST_NAMED = 12, 200, 4, 6, 20
_LIMITS = {
    "held-out": "the distances of members whose subject was held out",
    "ddmoments": "training distances, by DD-SIMCA with moment estimates",
    "ddrobust": "training distances, by DD-SIMCA with robust estimates",
    "jm": "training distances, by Jackson and Mudholkar's formula and Hotelling's T2",
    "chisq": "training distances, by a chi-square distribution and Hotelling's T2",
    "wold": "training residuals, by Wold's F-test",
}


def verdict(study: SimcaStudy) -> list[str]:
    """A headline, and the lines under it: first each class's own figures, since a user authenticates one."""
    options, names = study.estimator, study.calibration.names
    unseen = "rows" if study.data.independent else "subjects"
    lines = _class_lines(study, study.calibration)
    if len(study.classes) == 1:
        lines = [f"On unseen {unseen}, {lines[0]}", "Brackets hold 95% intervals."]
    else:
        lines.insert(0, f"Each class on unseen {unseen}, with 95% intervals:")
    for batch in study.new:
        lines += [_outcome(study, batch), *(f"In {batch.source}, {line}" for line in _class_lines(study, batch))]
    sizes = ", ".join(f"{name}: {len(fit.model.subspace)}" for name, fit in zip(study.classes, study.fits, strict=True))
    lines.append(f"Limits: {options.limits}, at a significance level of {options.alpha:g}. Components: {sizes}.")
    if len(study.excluded):
        lines.append(
            f"Left out of the models as outliers, but counted in the figures: "
            f"{listing(names[np.sort(study.excluded)], _MOST_NAMED)}. If they are genuine, use --keep-outliers."
        )
    lines += [note for note in study.notes if isinstance(note, LockedOut)]
    warnings = list(study.warnings)
    if len(kept := study.outliers[len(study.excluded) :]):
        remedy = "Check the data" if options.exclude_outliers else "Check them; --exclude-outliers refits without them"
        warnings.append(f"The models include outliers, which widen them: {listing(names[kept])}. {remedy}.")
    errors = _errors_of(study, study.calibration)
    promised = errors.members * options.alpha
    if len(strict := errors["class"][errors.rejected > promised + 2.5 * np.sqrt(promised)]):
        line = f"Far more members are rejected by {listing(strict)} than the {100 * options.alpha:g}% promised."
        rejected = study.calibration.rejected
        rejected = rejected[np.isin(study.calibration.labels[rejected], strict)]
        if n_outliers := np.isin(rejected, study.excluded).sum():
            line += f" Outliers are {n_outliers:,} of the {len(rejected):,}."
        warnings.append(
            line + ("" if options.limits == "held-out" else " The held-out limits are made to keep that promise.")
        )
    if len(open_classes := study.errors.query("type_2 > 0.5")["class"].unique()):
        warnings.append(f"Most non-members are accepted by {listing(open_classes)}, so membership there proves little.")
    if not study.errors.strangers.any():
        warnings.append("No row is known to be a non-member, so nothing shows that a fake would be rejected.")
    return [*lines, *(f"Warning: {line}" for line in warnings)]


def render(study: SimcaStudy) -> str:
    tiles = []
    for row in _errors_of(study, study.calibration).to_dict("records") if len(study.classes) <= _MOST_TILED else ():
        shares = [text.split()[0] for name in ("sensitivity", "specificity") if (text := _percent(row, name))]
        tiles.append((" / ".join(shares), f"{row['class']}: own accepted" + " / others rejected" * (len(shares) - 1)))
    if study.new:
        accepted = np.concatenate([batch.verdicts.accepted.any(axis=1) for batch in study.new])
        tiles.append((f"{np.sum(~accepted):,} of {len(accepted):,}", "new rows in no class"))
    parts = (_classification, _errors, _rejected, _coomans, _leverage, _variables, _models, _method)
    headline, *lines = verdict(study)
    sections = [section for part in parts if (section := part(study))]
    return page("Which classes does each sample belong to?", headline, lines, sections, tiles)


def _errors_of(study: SimcaStudy, batch: Batch) -> pd.DataFrame:
    return study.errors[study.errors["set"] == batch.source]


def _class_lines(study: SimcaStudy, batch: Batch) -> list[str]:
    lines = []
    for row in _errors_of(study, batch).to_dict("records"):
        parts = [f"accepts {_percent(row, 'sensitivity')} of its {count(row['members'], 'member')}"] * (
            row["members"] > 0
        )
        parts += [f"rejects {_percent(row, 'specificity')} of {count(row['strangers'], 'other')}"] * (
            row["strangers"] > 0
        )
        lines.append(f"{row['class']!r} {' and '.join(parts)}.")
    return lines


def _percent(row: dict[Any, Any], name: str) -> str:
    """A share with its interval. Only a flawless one is shown as 100%."""
    if np.isnan(share := row[name]):
        return ""
    shown = f"{share:.0%}" if share < 0.995 or share == 1 else f"{min(share, 0.999):.1%}"
    return f"{shown} ({np.floor(100 * row[f'{name}_low']):.0f} to {np.ceil(100 * row[f'{name}_high']):.0f})"


def _outcome(study: SimcaStudy, batch: Batch) -> str:
    n_classes = batch.verdicts.accepted.sum(axis=1)
    line = f"{batch.source}: {np.sum(n_classes == 1):,} of {count(len(n_classes), 'row')} in one class, "
    line += f"{np.sum(n_classes > 1):,} in several, " if len(study.classes) > 1 else ""
    return line + f"{np.sum(n_classes == 0):,} in none."


def _classification(study: SimcaStudy) -> Section:
    blocks: list[Block] = [
        "How many rows of each label each class accepts. A row can belong to no class, or to several. A calibration "
        "row is judged by its own class as a new row would be: by a model that was calibrated without its subject."
    ]
    for batch in (*study.new, study.calibration):
        table = study.classification(batch).rename(index={"": "not given"}).reset_index()
        blocks.append(Table(table.rename(columns=_heading), batch.source))
        if batch is not study.calibration:
            marks = {
                f"In {name}": np.where(batch.verdicts.accepted[:, k], "●", "") for k, name in enumerate(study.classes)
            }
            rows = pd.DataFrame({"Name": batch.names, "Label": batch.labels, **marks})
            blocks.append(
                Table(rows[:_MOST_LINES], f"{batch.source}, row by row{_cut(len(rows))}", folded=len(rows) > 20)
            )
    return Section("Classification", blocks)


def _errors(study: SimcaStudy) -> Section:
    errors = study.errors
    table = {
        "Set": errors["set"],
        "Class": errors["class"],
        "Members accepted": [_percent(row, "sensitivity") for row in errors.to_dict("records")],
        "Non-members rejected": [_percent(row, "specificity") for row in errors.to_dict("records")],
        "Type I: members rejected": list(map(_share, errors.rejected, errors.members)),
        "Type II: non-members accepted": list(map(_share, errors.accepted, errors.strangers)),
    }
    about = (
        "A lower significance level loses fewer members and lets more non-members in. A non-member is any row with "
        "another label. The type II error holds only for non-members like these: a closer imitation would pass more "
        "often. The ranges are 95% intervals, which allow for the likeness of one subject's rows."
    )
    chart = Chart(partial(plots.error_tradeoff, study), "Over all classes. The vertical line is the level in use.")
    return Section("Errors", [about, Table(pd.DataFrame(table)), chart])


def _rejected(study: SimcaStudy) -> Section | None:
    blocks: list[Block] = []
    explained = []
    for batch in (*study.new, study.calibration):
        if not len(rows := batch.rejected[:_MOST_LINES]):
            continue
        judge = batch.judge[rows]
        table = {
            "Name": batch.names[rows],
            "Label": batch.labels[rows],
            "Class": study.classes[judge].astype(str),
            "Distance / limit": batch.verdicts.reduced_distance[rows, judge],
            "Outside by": study.membership(batch).outside_by.to_numpy()[rows],
        }
        caption = f"{batch.source}: {count(len(batch.rejected), 'rejected row')}{_cut(len(batch.rejected))}"
        blocks.append(Table(pd.DataFrame(table), caption, folded=len(rows) > 12))
        explained += [(rank, batch, row) for rank, row in enumerate(rows[:_MOST_EXPLAINED])]
    for _, batch, row in sorted(explained, key=lambda item: (item[1] is study.calibration, item[0]))[:_MOST_EXPLAINED]:
        title = f"{batch.names[row]} ({batch.source}), from {study.classes[batch.judge[row]]}"
        blocks.append(Chart(partial(plots.contribution, study, batch=batch, row=row), width=HALF, title=title))
    about = "Rows that their own class rejects, or that belong nowhere, and the variables that put them outside."
    return Section("Rejected rows", [about, *blocks]) if blocks else None


def _coomans(study: SimcaStudy) -> Section | None:
    if not (pairs := plots.closest_pairs(study)):
        return None
    about = (
        "Coomans plots, the closest pairs of classes first. Left of the upright line a row belongs to one class, below "
        "the level line to the other, at the lower left to both, and at the upper right to neither."
    )
    width = THIRD if len(pairs) % 3 == 0 else HALF
    charts = [
        Chart(partial(plots.coomans, study, classes=tuple(study.classes[list(pair)])), width=width, height=width + 0.3)
        for pair in pairs
    ]
    names = study.classes.astype(str)
    distances = pd.DataFrame(study.contrasts.model_distance, columns=[f"To {name}" for name in names])
    distances.insert(0, "From", names)
    caption = "Distances between the models. About 1 means the same class, and above 3 well separated."
    return Section("Between classes", [about, *charts, Table(distances, caption)])


def _leverage(study: SimcaStudy) -> Section:
    how = "held-out" if study.estimator.limits == "held-out" else "training"
    about = (
        "A row is far from a class either off its model (up) or along it (right). The dashed line is the limit, and "
        f"the dotted line the outlier limit. The class's own rows are at the {how} distances that set these limits."
    )
    width = WIDE if len(study.classes) == 1 else THIRD if len(study.classes) % 3 == 0 else HALF
    charts = [
        Chart(partial(plots.distance_leverage, study, of=name), "", width, min(width, HALF) + 0.3, f"Model of {name}")
        for name in study.classes[:_MOST_CLASSES]
    ]
    return Section("Distance and leverage", [about, *charts])


def _variables(study: SimcaStudy) -> Section:
    modelling = "Near 1, the class's model describes the variable well; under 0.3, hardly."
    charts = [Chart(partial(plots.modelling_power, study), modelling, height=3.4, title="Modelling power")]
    if len(study.classes) > 1:
        parting = "Above 3, the variable tells the two classes apart well. The closest pairs of classes are shown."
        charts.append(
            Chart(partial(plots.discrimination_power, study), parting, height=3.4, title="Discrimination power")
        )
    return Section("Variables", charts)


def _models(study: SimcaStudy) -> Section:
    subjects = [len(pd.unique(study.data.subjects[study.rows(k)[fit.rows]])) for k, fit in enumerate(study.fits)]
    table = {
        "Class": study.classes.astype(str),
        "Rows": [len(fit.rows) for fit in study.fits],
        "Subjects": subjects,
        "Components": [len(fit.model.subspace) for fit in study.fits],
        "Chosen by": ["you" if fit.losses is None else "validation" for fit in study.fits],
    }
    for title, rows in (
        ("Outliers left out", study.excluded),
        ("Outliers kept", study.outliers[len(study.excluded) :]),
    ):
        own, names = study.calibration.own[rows], study.calibration.names[rows]
        table[title] = [listing(names[own == k], _MOST_NAMED) for k in range(len(study.classes))]
    blocks: list[Block] = [Table(pd.DataFrame(table))]
    if any(fit.losses is not None for fit in study.fits):
        caption = "Dots mark the fewest components that leave little to gain on held-out rows."
        blocks.append(Chart(partial(plots.component_choice, study), caption, height=2.8))
    for name, fit in zip(study.classes[:_MOST_CLASSES], study.fits, strict=False):
        if len(fit.model.subspace):
            blocks.append(Chart(partial(plots.class_scores, study, of=name), "", THIRD, 3, f"Scores of {name}"))
            loadings = partial(plots.class_loadings, study, of=name)
            blocks.append(Chart(loadings, "", WIDE - THIRD - 0.2, 3, f"Loadings of {name}"))
    return Section("Class models", blocks)


def _method(study: SimcaStudy) -> Section:
    options = study.estimator
    about = (
        f"Each class has a PCA model of the {describe(study.model.features)} features, "
        f"{'autoscaled' if options.scale else 'centred'} within the class. Its limit comes from "
        f"{_LIMITS[options.limits]}. Outliers are sought from a robust start, at a level of {options.gamma:g}. "
        "For the type I error the whole "
        f"calibration was repeated in up to {options.n_folds} folds of subjects, and every row counts, outliers too."
    )
    cut = [f"Only the first {_MOST_CLASSES} classes have plots."] if len(study.classes) > _MOST_CLASSES else []
    return Section("Method", [about, Items([*study.notes, *cut])])


def _heading(name: str) -> str:
    return name[0].upper() + name[1:]


def _share(part: int, whole: int) -> str:
    return f"{part / whole:.1%} ({part:,} of {whole:,})" if whole else ""


def _cut(n: int) -> str:
    return f" (the first {_MOST_LINES} are shown)" if n > _MOST_LINES else ""
