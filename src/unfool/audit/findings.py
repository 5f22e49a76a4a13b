"""What the audit has to say."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any, Literal


@dataclass(frozen=True)
class Finding:
    """One thing that the audit noticed.

    Attributes
    ----------
    id, severity : str
        Its kind, such as "duplicates"; "note" or "warning".
    message, remedy : str
        What was seen, and what to do.
    evidence : dict
        The figures behind it.
    """

    id: str
    severity: Literal["note", "warning"]
    message: str
    remedy: str
    evidence: dict[str, Any] = field(default_factory=dict)

    @property
    def is_rival_note(self) -> bool:
        """Whether it notes that one column, or whose row it is, tells much of the label. That goes with the score."""
        return self.severity == "note" and (self.id == "one-column" or self.evidence.get("proxy") == "subject")


def in_order(findings: Iterable[Finding]) -> tuple[Finding, ...]:
    """Warnings before notes."""
    return tuple(sorted(findings, key=lambda finding: finding.severity != "warning"))
