"""What the audit noticed, each with what to do about it."""

from collections.abc import Iterator

import pandas as pd

from unfool.audit.findings import Finding
from unfool.audit.record import Record
from unfool.errors import count
from unfool.report.blocks import Block, Callout, Fold, Section, Table

ORDER = 10

_TITLES = {
    "subject-leakage": "What a random split would claim",
    "selection-bias": "What picking the winner would claim",
    "duplicates": "Some rows are copies, or made up",
    "hidden-groups": "Some rows belong together",
    "label-proxy": "Something else tells the label",
    "flat-channel": "Some channels are flat",
    "one-column": "One column carries the result",
    "confound": "A site or other confound",
    "unevaluable-class": "Some classes cannot be evaluated",
    "unknown-prediction": "Some predictions match no label",
    "too-few-subjects": "Too few subjects",
    "repeated-analysis": "These data were analysed before",
    "unverifiable-split": "The test data cannot be checked",
    "unverifiable-features": "The features cannot be checked",
}
_UNSEEN = (
    "These checks see only the data given. They cannot see how subjects were recruited, what was done to the data "
    "before, or whether the result holds at another site or with another device."
)


def sections(result: Record) -> Iterator[Section]:
    """Warnings follow the verdict in the open. Notes are folded away."""
    warnings = [block for one in result.findings if one.severity == "warning" for block in _blocks(one)]
    notes = [one for one in result.findings if one.severity != "warning"]
    rest = [*(block for one in notes for block in _blocks(one)), _UNSEEN]
    titles = "; ".join(dict.fromkeys(_TITLES[one.id][0].lower() + _TITLES[one.id][1:] for one in notes))
    summary = f"{count(len(notes), 'note')}: {titles}" if notes else "What the checks cannot see"
    if warnings:
        yield Section("Findings", [*warnings, Fold(summary, rest)])
    else:
        yield Section("Findings", rest, summary)


def _blocks(finding: Finding) -> Iterator[Block]:
    title = f"{_TITLES[finding.id]} ({finding.severity}: {finding.id})"
    yield Callout(title, [finding.message, finding.remedy], finding.severity)
    if levels := finding.evidence.get("levels"):
        table = pd.DataFrame(levels).astype(dict.fromkeys(["score", "low", "high", "chance"], float))
        caption = f"The held-out predictions within each level of {finding.evidence['column']!r}, with 95% intervals."
        yield Table(table.rename(columns=str.capitalize), caption)
    if pairs := finding.evidence.get("pairs"):
        yield Table(pd.DataFrame(pairs, columns=["Row", "Its copy"]), "The first pairs of copies", folded=True)
