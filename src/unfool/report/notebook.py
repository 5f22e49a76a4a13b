"""A result as a notebook shows it: the verdict and the ladder, in HTML that styles nothing else."""

from markupsafe import escape

from unfool.audit.record import Record
from unfool.report.sections.ladder import ladder_chart
from unfool.report.verdict import verdict


def cell(result: Record) -> str:
    headline, *lines = map(escape, verdict(result))
    chart = str(ladder_chart(result).svg("notebook")).replace("<svg", '<svg style="width: 100%; height: auto"', 1)
    return (
        '<div style="max-width: 760px; padding: 12px; background: #fff; color: #1c2733">'
        f"<p><b>{headline}</b><br>{'<br>'.join(lines)}</p>{chart}</div>"
    )
