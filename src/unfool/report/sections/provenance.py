"""What it takes to repeat the run."""

from collections.abc import Iterator

import pandas as pd

from unfool.audit.record import Record
from unfool.errors import count
from unfool.report.blocks import Section, Table

ORDER = 95


def sections(result: Record) -> Iterator[Section]:
    record = result.provenance
    lines = {
        "Command": record.command,
        "Seed": str(record.seed),
        "Data fingerprint": record.fingerprint,
        "Versions": ", ".join(f"{name} {version}" for name, version in record.versions.items()),
    }
    if record.analyses is not None:
        seen = count(record.analyses, "analysis", "analyses")
        lines["Analyses"] = f"This output folder has seen {seen} of these data and this label, including this one."
    about = "The fingerprint changes with any value, label or subject, but not with the order of the rows."
    table = Table(pd.DataFrame(lines.items(), columns=["Item", "Value"]))
    yield Section("To repeat it", [table, about], "The command, seed and versions")
