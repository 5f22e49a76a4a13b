"""The run in a paper's words: a methods paragraph, and the REFORMS items that it can answer.

Every sentence is made from the result, so none claims a step that was not taken.
"""

import platform
from collections.abc import Iterable
from typing import Any

import numpy as np
import pandas as pd

from unfool.audit.conclusion import p_text
from unfool.audit.probabilities import Estimate, present_classes, two_class
from unfool.audit.record import Record, SetAside
from unfool.audit.sentences import agreement_sentences, levels_sentence, lockbox_scope
from unfool.core.sampling import n_distinct
from unfool.data.dataset import groups
from unfool.data.notes import ColumnsLeftOut, HowPrepared, RowsLeftOut, ValuesLeftOut
from unfool.errors import count, listing
from unfool.evaluation.budget import inner_groups
from unfool.evaluation.outcomes import METRICS
from unfool.evaluation.splits import INNER_FOLDS
from unfool.features.catalogue import describe
from unfool.features.preprocessing import Preprocessing
from unfool.version import __version__

LEFT_TO_AUTHORS = "1a-1c, 2d, 2e, 3a-3c, 3g, 4b, 5b, 6c and 8b"


def methods_paragraph(result: Record) -> str:
    """What was done and found, to paste into a paper.

    Parameters
    ----------
    result : Result
        From `evaluate`.
    """
    done = (
        _data,
        _preparation,
        _exclusions,
        _candidates,
        _corrections,
        _adaptation,
        _folds,
        _choice,
        _fitting,
        _metric,
        _interval,
        permutation_sentence,
        _software,
    )
    found = (_outcome, levels_sentence, _other_questions, _final, _separate, _caveats, _lockbox)
    return " ".join(filter(None, (part(result) for part in (*done, *found))))


def reforms_items(result: Record) -> pd.DataFrame:
    """Answers to items of the REFORMS checklist (Kapoor et al., Science Advances 10:eadk3452, 2024).

    Parameters
    ----------
    result : Result
        From `evaluate`.
    """
    outcome = "A number" if result.is_number else f"The classes {listing(result.design.classes, 40)}"
    items = [
        ("2a", "Data set", f"{_fingerprint(result)}Add a link or DOI."),
        ("2b", "Code", _software(result)),
        ("2c", "Computer", f"{platform.system()} on {platform.machine()}, Python {platform.python_version()}."),
        ("3d", "Outcome", f"{outcome}. Add how the labels were defined."),
        ("3e", "Sample size", f"{_data(result)} {_frequencies(result)}"),
        ("3f", "Missing data", _missing(result)),
        ("4a", "Exclusions", _exclusions(result) or "No row or column was left out. Add any earlier exclusions."),
        (
            "4c",
            "Transformations",
            " ".join([f"Features: {_features(result)}. {_corrections(result)}".strip(), *result.notes]),
        ),
        ("5a", "Models", _candidates(result)),
        ("5c", "Evaluation", _folds(result)),
        ("5d", "Selection", f"{_choice(result)} {_final(result)}".strip()),
        ("5e", "Tuning", _tuning(result)),
        ("5f", "Baselines", f"Chance is {result.chance:.2f}. All models were scored on the same folds."),
        ("6a", "Separation", f"{_fitting(result)} Steps taken before the data were read cannot be checked."),
        ("6b", "Dependencies", _dependencies(result)),
        ("7a", "Metric", _metric(result)),
        ("7b", "Uncertainty", f"{_interval(result)} {_outcome(result)}"),
        ("7c", "Tests", permutation_sentence(result) or "No test against chance was run."),
        ("8a", "External validity", f"{_external(result)} {_lockbox(result)}".strip()),
    ]
    return pd.DataFrame(items, columns=["item", "topic", "answer"])


def tell_of_tests(record: dict[str, Any], aside: SetAside) -> dict[str, str]:
    """Add the lockbox's new tests to the texts of a saved `results.json`, and give each new text by its old one."""
    amended = {}
    for home, key in ((record, "methods"), *((item, "answer") for item in record["reforms"] if item["item"] == "8a")):
        old = home[key]
        home[key] = amended[old] = " ".join([old, *(line for line in aside.account if line not in old)])
    return amended


def _lockbox(result: Record) -> str:
    return " ".join([*lockbox_scope(result), *result.lockbox.account]) if result.lockbox else ""


def _joined(words: Iterable[str]) -> str:
    *most, last = dict.fromkeys(words)
    return f"{', '.join(most)} and {last}" if most else last


def _data(result: Record) -> str:
    data = result.data
    noun = {"table": ("row",), "spectra": ("spectrum", "spectra")}.get(data.kind, ("recording",))
    rows = f"{count(len(data), 'window')} of {data.window:g} s" if data.window else count(len(data), *noun)
    if data.preparation and (epoch := data.preparation.epoch) and not data.window:
        rows = f"{count(len(data), 'epoch')} from {epoch[0]:g} to {epoch[1]:g} s after their events"
    source = (
        "" if result.question.unit_name == "row" else f" from {count(result.n_subjects, result.question.unit_name)}"
    )
    assumed = ", taken as independent," if data.independent else ""
    what = "to predict a number" if result.is_number else f"in {len(result.design.classes)} classes"
    return f"We analysed {rows}{source}{assumed} {what}."


def _preparation(result: Record) -> str:
    return " ".join(note for note in result.notes if isinstance(note, HowPrepared))


def _frequencies(result: Record) -> str:
    design = result.design
    if result.is_number:
        return "The label ranged from {:.4g} to {:.4g}, with a median of {:.4g}.".format(
            *np.quantile(design.truth, [0, 1, 0.5])
        )
    unit, counts = result.question.unit_name, zip(np.bincount(design.labels), design.has_class.sum(axis=0), strict=True)
    sizes = [count(rows, "row") + ("" if unit == "row" else f" from {count(n, unit)}") for rows, n in counts]
    return " ".join(f"{str(name)!r}: {size}." for name, size in zip(design.classes, sizes, strict=True))


def _missing(result: Record) -> str:
    sentences = []
    for features, shares in result.missing.items():
        by_class = (f"{name} {100 * share:.2g}%" for name, share in zip(result.design.classes, shares, strict=True))
        sentences.append(f"Missing among the {features} features: {'; '.join(by_class)}.")
    return " ".join(sentences) or "No feature value was missing. See 4c for gaps and artefacts in raw recordings."


def _fingerprint(result: Record) -> str:
    return f"The data's fingerprint is {result.provenance.fingerprint}. "


def _exclusions(result: Record) -> str:
    unit = result.question.unit_name
    sentences: list[str] = [
        note for note in result.notes if isinstance(note, RowsLeftOut | ColumnsLeftOut | ValuesLeftOut)
    ]
    if result.dropped:
        sentences.append(f"Classes seen in only one {unit} ({listing(result.dropped, 40)}) were left out.")
    if lone := result.question.lone_classes:
        sentences.append(f"Classes seen in only one {unit} ({listing(lone, 40)}) were trained on, but not scored.")
    if result.lockbox:
        sentences.append(f"A lockbox of {count(result.lockbox.n_subjects, 'further ' + unit)} took no part.")
    return " ".join(sentences + _warnings(result, "duplicates"))


def _warnings(result: Record, *ids: str) -> list[str]:
    return [finding.message for finding in result.findings if finding.id in ids and finding.severity == "warning"]


def _caveats(result: Record) -> str:
    """Whatever puts the score in doubt goes wherever the score is pasted."""
    doubts = _warnings(
        result,
        "unverifiable-split",
        "hidden-groups",
        "label-proxy",
        "one-column",
        "confound",
        "repeated-analysis",
        "too-few-subjects",
    )
    doubts += [finding.message for finding in result.findings if finding.is_rival_note]
    if result.conclusion.kind in ("explained", "borderline"):
        doubts.insert(0, result.conclusion.sentence)
    return " ".join(["The audit noted the following.", *dict.fromkeys(doubts)]) if doubts else ""


def _features(result: Record) -> str:
    return _joined(describe(spec.features) for spec in result.candidates.specs)


def _candidates(result: Record) -> str:
    specs, n = result.candidates.specs, result.candidates.n_candidates
    if n == 1:
        return f"One model was evaluated: {specs[0].describe(0)} features."
    names = _joined(spec.name for spec in specs)
    return f"We considered {n:,} candidates: settings of {names} on {_features(result)} features."


def _corrections(result: Record) -> str:
    """What the names of spectral corrections stand for."""
    sets = [part for spec in result.candidates.specs for part in getattr(spec.features, "parts", [spec.features])]
    meanings: dict[str, dict[str, None]] = {}
    for chosen in (chosen for chosen in dict.fromkeys(sets) if isinstance(chosen, Preprocessing)):
        axis = chosen.given_axis(result.data)
        for link in chosen.links:
            if link.title:
                meanings.setdefault(f"{link.name} is {link.title}", {})[link.details(len(axis))] = None
            axis = axis[link.kept(axis)]
    told = [meaning + f" ({', or '.join(own)})" * any(own) for meaning, own in meanings.items()]
    told += ["a slash applies them in turn"] * any(chosen.name == "chain" for chosen in sets)
    return f"Here {'; '.join(told)}." if told else ""


def _tuning(result: Record) -> str:
    grids = [
        f"{spec.title}, {len(spec.settings)} settings of {_joined(name for s in spec.settings for name in s)}"
        for spec in result.candidates.specs
        if len(spec.settings) > 1 and any(spec.settings)
    ]
    return f"Grid search inside the folds: {'; '.join(grids)}." if grids else "No setting was tuned."


def _folds(result: Record) -> str:
    nested = "nested " if result.candidates.n_candidates > 1 else ""
    unit, question = _held_out_whole(result), result.question
    if not question.by_subject:
        return f"Performance was estimated for {question.unseen}. {_separation(result)}"
    by_unit = result.n_folds == result.question.n_units and (
        result.question.grouped_by or result.n_folds == result.n_subjects
    )
    scheme = f"leave-one-{'group' if result.question.grouped_by else unit}-out" if by_unit else f"{result.n_folds}-fold"
    evident = unit == "row" or result.n_folds == result.n_subjects
    whole = "" if evident else f", with all data of one {unit} in one fold"
    repeated = f", repeated on {result.n_repeats} random splits" * (result.n_repeats > 1)
    return f"Performance was estimated by {nested}{scheme} cross-validation{whole}{repeated}."


def _separation(result: Record) -> str:
    question, columns = result.question, _joined(map(repr, result.question.levels))
    whose = "rows" if question.known else f"other {question.unit_name}s' rows"
    whose = "the same subject's rows" if question.personal else whose
    if not question.later:
        repeated = f", on {result.n_repeats} random splits" * (result.n_repeats > 1)
        return f"Each of {result.n_folds} folds was predicted from {whose} of other levels of {columns}{repeated}."
    n_periods = n_distinct(
        result.fold[result.tested], groups(result.design.subject[result.tested] * question.personal)
    ).max()
    gap = f" A gap of {count(question.gap, 'row')} in all kept overlapping ones apart." * bool(question.gap)
    return (
        f"Each of {count(int(n_periods), 'period')} was predicted from {whose} of an earlier {columns} alone. "
        f"{count(int(np.sum(~result.tested)), 'row')} served only for training.{gap}"
    )


def _adaptation(result: Record) -> str:
    if (columns := result.question.adapt) is None:
        return ""
    where = f" in each {_joined(map(repr, columns))}" if columns else ""
    return (
        f"Each subject's features were standardised by their own rows{where}, without labels, so the model needs such "
        f"rows from each new {_joined(map(repr, columns)) if columns else 'subject'}, with a like mix of labels."
    )


def _other_questions(result: Record) -> str:
    return " ".join(
        f"For {one.unseen}, one further split scored {Estimate(one.score, one.interval)}."
        for one in result.other_questions
    )


def _external(result: Record) -> str:
    question = result.question
    own = f"The score is for {question.unseen}. {levels_sentence(result)}" * bool(
        question.levels or question.grouped_by
    )
    told = " ".join(filter(None, [own.strip(), _other_questions(result), _separate(result)]))
    return told or "A test on another site, device or population is not part of this run."


def _held_out_whole(result: Record) -> str:
    names = result.question.grouped_by
    return f"group by {_joined(map(repr, names))}" if names else result.question.unit_name


def _choice(result: Record) -> str:
    if result.candidates.n_candidates == 1:
        return ""
    if result.question.later:
        inner = "the earlier periods, each predicted from those before it (with none such, the first candidate won)"
    elif not result.question.by_subject:
        otherwise = "the first candidate won" if result.question.personal else "its subjects were held out"
        inner = f"its training rows, split in the same way (where one level was left, {otherwise})"
    elif result.n_folds < INNER_FOLDS:
        inner = f"up to {INNER_FOLDS} inner folds of its training {result.question.unit_name}s"
    else:
        n_groups = inner_groups(result.candidates.blend, result.n_rows)
        inner = "the remaining folds" if result.n_folds <= n_groups else f"{n_groups - 1} groups of the remaining folds"
    most = max(len(selection.members) for selection in result.selections)
    used = "the best was used"
    if most > 1:
        outputs = "predictions" if result.is_number else "probabilities"
        used = f"the {outputs} of up to {most} leading models were averaged, the better ones with more weight"
    ranked = f"For each test fold, the candidates were ranked by cross-validation over {inner}, and {used}."
    return f"{ranked} {result.candidates.sampling(result.n_rows)}".strip()


def _fitting(result: Record) -> str:
    filling = ["the filling of missing values"] * bool(result.missing)
    steps = ["Models", *filling, "any scaling", *["the calibration of probabilities"] * (not result.is_number)]
    return f"{_joined(steps)} were fitted without the test fold."


def _dependencies(result: Record) -> str:
    unit = _held_out_whole(result)
    stated = "Rows were declared independent." if unit == "row" else f"No {unit} was on both sides of any split."
    stated = stated if result.question.by_subject else _separation(result)
    return " ".join([stated, *_warnings(result, "duplicates", "hidden-groups")])


def _metric(result: Record) -> str:
    unit = result.question.unit_name
    what = (
        "the pooled held-out predictions" if result.metric != "auc" else "the held-out predictions, paired within folds"
    )
    equal = [unit] * (unit != "row")
    if (levels := result.question.levels) and not (result.question.personal or result.question.by_subject):
        equal.insert(0, repr(min(levels, key=lambda name: len(pd.unique(levels[name])))))
    each = " within each class" * (not result.is_number)
    weighted = f", with every {' and within it every '.join(equal)} weighted equally{each}" * (
        bool(equal) and result.metric != "accuracy"
    )
    averaged = ", averaged over the splits" * (result.n_repeats > 1)
    level = f" Each {result.level} got one prediction, from the mean over its rows." * (result.level != "row")
    return f"The score is the {METRICS[result.metric]} of {what}{weighted}{averaged}.{level}"


def _interval(result: Record) -> str:
    units = "groups" if result.question.grouped_by else f"{result.question.unit_name}s"
    how = f"adapted from Agresti and Coull (1998), with {units} as the trials"
    if result.is_number:
        how = f"from the delta method on log(1 - R²), with {units} as the units"
    columns = " and ".join(map(repr, result.question.levels))
    wider = f" Student's t over the levels of {columns} widens it." * (not result.question.by_subject)
    return f"Its 95% interval is {how} and the variance between them enlarged for the overlap of training sets.{wider}"


def permutation_sentence(result: Record) -> str:
    if (test := result.permutation) is None:
        return ""
    question, design = result.question, result.design
    unit = "group" if question.grouped_by else question.unit_name
    n_labels = n_distinct(design.block_label, design.block_unit)
    moves = [f"between {unit}s" + f" of the same {listing(question.within)}" * bool(question.within)] * bool(
        n_labels.min() == 1
    )
    if n_labels.max() > 1:
        moves.append(f"within {unit}s" + ", a whole class at a time," * (not design.one_label))
    if result.is_number:
        varied = bool(n_distinct(design.truth, design.unit[design.subject]).max() > 1)
        moves[1:] = ["mirroring half of their series"] * varied
    if question.known:
        moves = [f"within each subject's {_joined(map(repr, question.levels))}, a whole class at a time"]
        if result.is_number:
            moves = ["as series that leave each subject's mean in place, mirroring half of those"]
    n_specs, among = len(result.candidates.specs), "all candidates"
    if len(test.tested) < n_specs:  # The default's test opens with some of their settings.
        which = "some candidates" if result.candidates.blend else "the candidates"
        among = f"{which} of {len(test.tested)} of the {n_specs} models"
    splits = f", averaged over {test.n_repeats} splits," * (test.n_repeats > 1)
    how, metric = (", " if result.is_number else " or ").join(moves), METRICS[result.outcome.summed.metric]
    return (
        f"Chance was tested by permuting labels {how} and refitting, with the best cross-validated {metric} of "
        f"{among}{splits} as the statistic ({count(len(test.null), 'permutation')}, sequential stopping rule)."
    )


def _outcome(result: Record) -> str:
    p = "" if result.p_value is None else f" (permutation p = {p_text(result.p_value)})"
    text = f"The score was {Estimate(result.score, result.interval)} against a chance level of {result.chance:.2f}{p}."
    for level in (level for level in result.levels if level != result.level):
        text += f" Per {level} it was {Estimate(result.at(level).score, result.at(level).interval)}."
    if result.is_number:
        return " ".join([text, *agreement_sentences(result)])
    if len(present_classes(result)) != 2:
        return text
    two, per = two_class(result), f" per {result.level}" * (len(result.levels) > 1)
    return (
        f"{text} With {two.positive!r} as the positive class, the AUC{per} was {two.auc}, sensitivity "
        f"{two.sensitivity} and specificity {two.specificity}."
    )


def _final(result: Record) -> str:
    members = result.model.members
    titles = [f"{member.title} with weight {member.weight:.2f}" for member in members]
    what = f"is {members[0].title}" if len(members) == 1 else f"averages {_joined(titles)}"
    whom = "each subject" if result.question.personal else f"all {result.question.unit_name}s"
    how = "chosen on all folds and " if result.candidates.n_candidates > 1 else ""
    return f"The final model, {how}fitted to {whom}, {what}."


def _separate(result: Record) -> str:
    if (test := result.test) is None:
        return ""
    size = count(test.n_subjects, result.question.unit_name)
    return f"On a separate test set of {size} it scored {Estimate(test.score, test.interval)}."


def _software(result: Record) -> str:
    return f"The analysis used unfool {__version__} with seed {result.seed}."
