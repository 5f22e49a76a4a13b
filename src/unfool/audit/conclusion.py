"""The one sentence that says what the score, its interval, the test and the audit come to together."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Literal

from unfool.errors import count, listing
from unfool.evaluation.results import ALPHA

if TYPE_CHECKING:
    from unfool.audit.record import Record


@dataclass(frozen=True)
class Conclusion:
    kind: Literal["better", "borderline", "chance", "explained", "untested"]
    sentence: str


def p_text(p_value: float) -> str:
    """Two digits, unless they would show a p just above the limit as the limit itself."""
    return f"{p_value:.3g}" if f"{p_value:.2g}" == f"{ALPHA}" else f"{p_value:.2g}"


def conclude(result: "Record") -> Conclusion:
    """Better than chance needs the test and the interval to agree, and no duller explanation to do as well."""
    test, question = result.permutation, result.question
    significant = test is not None and test.p_value <= ALPHA
    rivals = [finding.message for finding in result.findings if finding.evidence.get("explains")]
    if rivals and (significant or result.above_chance):
        return Conclusion("explained", rivals[0])
    if test is None:
        return Conclusion("untested", "Not tested against chance.")

    within = f" within each {listing(question.within)}" if question.within else ""
    p = f"p = {p_text(test.p_value)}{within}, {count(len(test.null), 'permutation')}"
    sites = [finding.evidence for finding in result.findings if finding.id == "confound"]
    # Where a site goes with the label, the plain score is partly that of knowing the site.
    doubted = [
        site for site in sites if site["p_value"] <= 2 * ALPHA and site["within"] and not site["within"]["above_chance"]
    ]
    if doubted and result.above_chance and not (significant and doubted[0]["column"] in question.within):
        site = doubted[0]
        figures = f"alone it scores {site['score']:.2f}, and within its levels the model {site['within']['score']:.2f}"
        sentence = f"The label cannot be told apart from the confound {site['column']!r}: {figures} ({p})."
        return Conclusion("explained", sentence)
    if test.floor > ALPHA:
        few = f"{'groups' if question.grouped_by else 'subjects'}{within}"
        reach = f"no result could give p below {test.floor:.2g}"
        if result.above_chance:
            return Conclusion(
                "borderline", f"Borderline: the interval lies above chance, but with so few {few} {reach}."
            )
        return Conclusion("chance", f"Too few {few} to tell from chance: {reach}.")
    if significant and result.above_chance and not doubted:
        return Conclusion("better", f"Better than chance ({p}).")
    if significant and round(result.score, 2) <= round(result.chance, 2):
        return Conclusion("chance", f"No better than chance, though the test finds a trace of signal ({p}).")
    if significant:
        which = f"the interval within levels of {doubted[0]['column']!r}" if result.above_chance else "the interval"
        return Conclusion("borderline", f"Borderline: the test finds signal ({p}), but {which} reaches chance.")
    if result.above_chance:
        how = "falls short" if test.p_value < 4 * ALPHA else "finds nothing"
        return Conclusion("borderline", f"Borderline: the interval lies above chance, but the test {how} ({p}).")
    if result.is_number:
        return Conclusion("chance", f"Cannot be told from chance, which is to predict the mean ({p}).")
    if round(result.interval[1], 2) < round(result.chance, 2):
        return Conclusion("chance", f"Below chance, which is no skill ({p}). Look for pairs that the folds divide.")
    return Conclusion("chance", f"Cannot be told from chance ({p}).")
