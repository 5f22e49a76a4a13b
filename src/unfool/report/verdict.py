"""The result in a few plain lines."""

from collections.abc import Iterable

from unfool.audit.findings import Finding
from unfool.audit.probabilities import Estimate
from unfool.audit.record import OtherQuestion, Record, SetAside
from unfool.audit.sentences import agreement_sentences, levels_sentence, lockbox_scope
from unfool.data.notes import Advice, HowPrepared, RowsLeftOut, ValuesLeftOut
from unfool.errors import count, listing
from unfool.evaluation.outcomes import METRICS
from unfool.evaluation.scored import Scored
from unfool.storage.lockbox import Opening


def verdict(result: Record) -> list[str]:
    what = "" if score_name(result) == "score" else f" ({score_name(result)})"
    lines = [
        f"Score on {result.question.unseen}{what}: {figure(result)}; chance is {result.chance:.2f}.",
        result.conclusion.sentence,
    ]
    lines += agreement_sentences(result) if result.is_number else []
    lines += filter(None, [levels_sentence(result)])
    lines += [f"Score on {one.unseen} (--new {one.new}): {figure(one)}." for one in result.other_questions]
    if result.question.adapt is not None:
        each = listing(result.question.adapt) or "subject"
        lines.append(f"The model needs unlabelled rows from each new {each}, with a like mix of labels to these.")
    if result.model.level is None and result.data.window and "recording" in result.levels:
        whole = result.at("recording")
        lines.append(f"Per recording, as `predict` answers: {figure(whole)}; chance is {whole.chance:.2f}.")
    lines += [
        one.message
        for one in result.findings
        if one.is_rival_note or (one.id, one.severity) == ("hidden-groups", "note")
    ]
    told = HowPrepared, RowsLeftOut, ValuesLeftOut, Advice
    splits = f", split {result.n_repeats} times" * (result.n_repeats > 1)
    splits += f"; the {result.at('row').n_rows:,} later rows were tested" if result.question.later else ""
    splits += f", with a gap of {count(result.question.gap, 'row')} in all" * bool(result.question.gap)
    lines += [f"Data: {extent(result)}{splits}.", *(note for note in result.notes if isinstance(note, told))]
    lines.append(f"Model: {chosen(result)}.")
    lines += sharing_lines(result)
    if result.test is not None:
        test = result.test
        plain = f"RMSE {test.rmse:.3g}" if test.is_number else f"accuracy {test.accuracy:.3f}"
        figures = f"{figure(test)}; chance is {test.chance:.2f}; {plain}"
        lines.append(f"Separate test set: {figures}; {extent(test)}.")
    lines += [one.message for one in result.findings if one.id == "repeated-analysis" and one.severity == "note"]
    if result.lockbox is not None:
        lines += [*lockbox_scope(result), *lockbox_lines(result.lockbox)]
    return lines + warning_lines(one for one in result.findings if one.message != result.conclusion.sentence)


def warning_lines(findings: Iterable[Finding]) -> list[str]:
    return [f"Warning ({finding.id}): {finding.message}" for finding in findings if finding.severity == "warning"]


def sharing_lines(result: Record) -> list[str]:
    """Which of the final model's members take training rows along, or may."""
    specs = [result.candidates.specs[member.spec] for member in result.final.members]
    keeping = dict.fromkeys(spec.name for spec in specs if getattr(spec.model, "keeps_rows", False))
    outside = dict.fromkeys(spec.name for spec in specs if not type(spec.model).__module__.startswith("unfool.models"))
    advice = "Share it only as you would the data."
    lines = [f"The model file holds training rows, since {listing(keeping)} must keep them. {advice}"] * bool(keeping)
    unknown = f"The model file may hold training rows: unfool cannot tell what {listing(outside)} keeps. {advice}"
    return lines + [unknown] * bool(outside)


def lockbox_lines(aside: SetAside) -> list[str]:
    held = f"Lockbox: {count(aside.n_subjects, 'subject')} ({count(aside.n_rows, 'row')}) set aside, and not used here."
    tests = [
        f"Lockbox test {number}{' (forced)' if number > 1 else ''}, {test.when[:10]}, of {test.title}: "
        f"{figure(test)}; chance is {test.chance:.2f}."
        for number, test in enumerate(aside.tests, 1)
    ]
    return [held, *tests] if tests else [f"{held} Score the final model on them once, with `unfool test`."]


def score_name(result: Scored) -> str:
    name = "score" if result.metric == "balanced" and result.level == "row" else METRICS[result.metric]
    return name + f" per {result.level}" * (result.level != "row")


def figure(result: Scored | Opening | OtherQuestion) -> str:
    return str(Estimate(result.score, (result.interval[0], result.interval[1])))


def extent(result: Scored) -> str:
    classes = count(int(result.design.has_class.any(axis=0).sum()), "class", "classes")
    if result.is_number:
        classes = f"whose label is a number from {result.design.truth.min():.4g} to {result.design.truth.max():.4g}"
    source = "taken as independent" if result.data.independent else f"from {count(result.n_subjects, 'subject')}"
    return f"{count(result.n_rows, 'row')} {source}, {classes}"


def chosen(result: Record) -> str:
    titles = [member.title for member in result.model.members]
    return titles[0] if len(titles) == 1 else f"an average of {len(titles)} models, led by {titles[0]}"
