"""An evaluation together with its audit."""

from dataclasses import dataclass, fields
from typing import Any

from unfool.audit.findings import Finding
from unfool.data.dataset import Dataset
from unfool.errors import listing
from unfool.evaluation.results import Evaluation
from unfool.evaluation.run import run


@dataclass(frozen=True, eq=False, repr=False)
class Audited(Evaluation):
    findings: tuple[Finding, ...]


def run_audited(data: Dataset, **options: Any) -> Audited:
    evaluation = run(data, **options)
    findings = []
    if evaluation.dropped:
        message = f"These classes occur in one subject each, and were left out: {listing(evaluation.dropped)}."
        findings.append(Finding("unevaluable-class", "warning", message, "Add subjects with these classes."))
    return Audited(**parts(evaluation), findings=tuple(findings))


def parts(record: Any) -> dict[str, Any]:
    """A record's fields, to build a fuller record from."""
    return {field.name: getattr(record, field.name) for field in fields(record)}
