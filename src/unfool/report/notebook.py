"""A result as a notebook shows it: the verdict and the ladder, in HTML that styles nothing else."""

from markupsafe import escape

from unfool.audit.record import Record
from unfool.report.sections.ladder import ladder_chart


def cell(result: Record, with_ladder: bool = True) -> str:
    headline, *lines = map(escape, str(result).split("\n"))
    chart = str(ladder_chart(result).svg("notebook")) if with_ladder else ""
    chart = chart.replace("<svg", '<svg style="width: 100%; height: auto"', 1)
    return (
        '<div style="max-width: 760px; padding: 12px; background: #fff; color: #1c2733">'
        f"<p><b>{headline}</b><br>{'<br>'.join(lines)}</p>{chart}</div>"
    )
