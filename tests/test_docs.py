"""The manual's examples run, its links and commands exist, and its API reference is complete."""

import pkgutil
import re
import runpy
import shlex
from pathlib import Path

import pytest
from matplotlib import pyplot
from support import run

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]
each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text(encoding="utf-8"), re.DOTALL | re.MULTILINE)


@pytest.mark.parametrize("page", [page for page in PAGES if blocks(page, "python")], ids=lambda page: page.name)
def test_python_examples_run(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    exec(compile("\n".join(blocks(page, "python")), page.name, "exec"), {"__name__": "example"})
    pyplot.close("all")


@each_page
def test_commands_and_their_options_exist(page):
    for line in "".join(blocks(page, "sh")).replace("\\\n", " ").splitlines():
        if line.startswith("unfool "):
            _, command, *words = shlex.split(line, comments=True)
            known = re.findall(r"--[\w-]+", run(command, "--help"))
            assert {word.partition("=")[0] for word in words if word.startswith("--")} <= set(known), line


def anchors(page):
    """Of the headings, as GitHub and the site make them."""
    prose = re.sub(r"^```.*?^```", "", page.read_text(encoding="utf-8"), flags=re.DOTALL | re.MULTILINE)
    headings = re.findall(r"^#+ (.*)", prose, re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", [*PAGES, ROOT / "CHANGELOG.md"], ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text(encoding="utf-8")):
        target = page.parent / path if path else page
        assert target.exists(), path
        assert not anchor or anchor in anchors(target), f"{path}#{anchor}"


def test_the_api_reference_has_every_public_name():
    pages = runpy.run_path(str(ROOT / "docs" / "conf.py"))["api_pages"]()
    entries = re.findall(r"currentmodule:: (\S+)\n\n\.\. \S+ (\w+)", "".join(pages.values()))
    listed = [getattr(pkgutil.resolve_name(module), name) for module, name in entries]
    for name in runpy.run_path(str(ROOT / "tests" / "test_public_names.py"))["CALLABLES"]:
        assert pkgutil.resolve_name(name) in listed, name
