"""The verdict and the page for predictions made elsewhere."""

from functools import partial

from unfool.audit.predictions import ScoredPredictions
from unfool.audit.probabilities import present_classes, two_class
from unfool.audit.sentences import agreement_sentences
from unfool.report.verdict import extent, figure


def verdict(result: ScoredPredictions) -> list[str]:
    name = "Score" + " (R²)" * result.is_number + ", NOT valid for new subjects" * result.leaky
    lines = [
        f"{name}: {figure(result)}; chance is {result.chance:.2f}.",
        f"Data: {extent(result)}.",
    ]
    if result.is_number:
        lines += agreement_sentences(result)
    else:
        lines.append(
            f"Plain accuracy over rows, which large classes and long recordings dominate: {result.accuracy:.2f}."
        )
        lines.append(f"Cohen's kappa: {result.kappa:.2f}.")
    if len(present_classes(result)) == 2:
        two = two_class(result)
        lines.append(f"Sensitivity for {two.positive!r}: {two.sensitivity}; specificity: {two.specificity}.")
        lines += [f"AUC: {two.auc}."] if two.auc else []
    return lines + [f"{one.severity.title()} ({one.id}): {one.message} {one.remedy}" for one in result.findings]


def render(result: ScoredPredictions) -> str:
    # Only the page needs matplotlib, which takes longer to load than the whole audit to run.
    from unfool.plots import performance as plots
    from unfool.report.blocks import HALF, Chart, Section
    from unfool.report.page import page
    from unfool.report.sections.numbers import agreement_blocks
    from unfool.report.sections.paper import probability_blocks

    sections = [
        Section("Subjects", [] if result.data.independent else [Chart(partial(plots.subject_scores, result))]),
        Section("Predicted and measured", agreement_blocks(result))
        if result.is_number
        else Section("Classes", [Chart(partial(plots.confusion_matrix, result), width=HALF, height=4.2)]),
        Section("Probabilities", list(probability_blocks(result))),
    ]
    headline, *lines = verdict(result)
    return page("How good are these predictions?", headline, lines, [one for one in sections if one.blocks])
