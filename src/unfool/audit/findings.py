"""One thing that the audit noticed."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any, Literal


@dataclass(frozen=True)
class Finding:
    id: str
    severity: Literal["note", "warning"]
    message: str  # what was seen, in plain words
    remedy: str
    evidence: dict[str, Any] = field(default_factory=dict)


def in_order(findings: Iterable[Finding]) -> tuple[Finding, ...]:
    """Warnings before notes."""
    return tuple(sorted(findings, key=lambda finding: finding.severity != "warning"))
