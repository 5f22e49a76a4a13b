"""Bringing a finished report up to date with its lockbox."""

import re

from markupsafe import escape

from unfool.audit.lockbox.protocol import SetAside
from unfool.report.verdict import lockbox_lines, warning_lines

_OLD_LINES = re.compile(r"<p[^>]*>(?:Lockbox[: ]|Warning \(repeated-analysis\): The lockbox)[^<]*</p>")


def stamped(page: str, aside: SetAside) -> str:
    """`page` with the lockbox's present state at the end of its verdict."""
    lines = [f"<p>{escape(line)}</p>" for line in lockbox_lines(aside)]
    lines += [f'<p class="warned">{escape(line)}</p>' for line in warning_lines(aside.findings)]
    verdict, mark, rest = page.partition("<nav>")
    return "".join([_OLD_LINES.sub("", verdict), *lines, mark, rest])
