"""Bringing a finished report up to date with its lockbox."""

from collections.abc import Mapping

from bs4 import BeautifulSoup

from unfool.audit.record import SetAside
from unfool.report.verdict import lockbox_lines, warning_lines

_LOCKBOX_LINES = ("Lockbox", "Warning (repeated-analysis): The lockbox")


def stamped(page: str, aside: SetAside, amended: Mapping[str, str]) -> str:
    """`page` with the lockbox's present state at the end of its verdict, and with some passages `amended`."""
    soup = BeautifulSoup(page, "html.parser")
    for line in soup.select("#verdict > p"):
        if line.text.startswith(_LOCKBOX_LINES):
            line.decompose()
    lines = [soup.new_tag("p", string=text) for text in lockbox_lines(aside)]
    lines += [soup.new_tag("p", attrs={"class": "warned"}, string=text) for text in warning_lines(aside.findings)]
    for verdict in soup.select("#verdict"):
        verdict.extend([*lines, *verdict.select("nav")])  # Reports without folds end their verdict with a menu.
    for passage in soup.find_all(string=list(amended)):
        passage.replace_with(amended[str(passage)])
    return str(soup)
