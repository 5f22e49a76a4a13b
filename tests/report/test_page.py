"""The report as a browser shows it, and each plot by itself."""

import gc
import json
import os
import re
import shutil
import subprocess
from dataclasses import replace
from html import unescape
from pathlib import Path

import numpy as np
import pytest
from bs4 import BeautifulSoup
from matplotlib.figure import Figure
from support import study

import unfool
from unfool.audit.findings import Finding
from unfool.audit.record import SetAside
from unfool.report.collector import only_new_garbage
from unfool.report.page import render
from unfool.report.sections import findings
from unfool.report.stamp import stamped

HOSTILE = {"class 0": "<script>alert(1)</script>", "class 1": "$x^$", "class 2": "_=1+1 心"}
PROBE = """<iframe src="report.html#section-7" width="1000" height="800" onload="
  const page = this.contentDocument, all = selector => [...page.querySelectorAll(selector)];
  const opened = all('.fold[open] > section').map(node => node.id);
  all('details').forEach(node => node.open = true);
  const sticksOut = node => {
    const text = node.getBoundingClientRect(), chart = node.closest('svg').getBoundingClientRect();
    return text.left < chart.left || text.right > chart.right || text.top < chart.top || text.bottom > chart.bottom;
  };
  document.body.textContent = JSON.stringify({
    first: page.body.firstElementChild.innerText,
    lead: all('main > section > h2').map(node => node.textContent),
    folded: all('.fold h2').map(node => node.textContent),
    opened,
    widths: all('figure > svg').map(node => node.getBoundingClientRect().width),
    chartText: all('svg text').map(node => node.textContent),
    cut: all('svg text').filter(sticksOut).map(node => node.textContent),
    scripts: all('script').length,
    overflow: page.documentElement.scrollWidth - page.documentElement.clientWidth,
    fetched: this.contentWindow.performance.getEntriesByType('resource').length,
  })"></iframe>"""


@pytest.fixture(scope="module")
def result():
    data = study(effect=0.6)
    data = replace(data, labels=[HOSTILE[label] for label in data.labels])
    return unfool.evaluate(data, models=["pcr-lda", "pls-lda", "cppls-lda"], folds=5, permutations=19)


def test_the_page_in_a_browser(result, tmp_path):
    if not (browser := shutil.which("chromium") or shutil.which("google-chrome")):
        pytest.skip("Chromium is not on the PATH")
    result.save(tmp_path)
    (tmp_path / "probe.html").write_text(PROBE)
    flags = ["headless", "disable-gpu", "disable-quic", "no-first-run", "disable-background-networking"]
    flags += ["disable-component-update", "disable-sync", "allow-file-access-from-files", "dump-dom"]
    flags += [f"user-data-dir={tmp_path / 'profile'}"]
    if hasattr(os, "geteuid") and os.geteuid() == 0:
        flags.append("no-sandbox")
    command = [browser, *(f"--{flag}" for flag in flags), (tmp_path / "probe.html").as_uri()]
    shown = subprocess.run(command, capture_output=True, encoding="utf-8", timeout=120, check=True).stdout
    page = json.loads(unescape(re.search(r"<body>(.*)</body>", shown, re.DOTALL)[1]))

    assert f"{result.score:.2f}" in page["first"]
    assert page["lead"] == ["How it could have lied", "Subjects", "Classes"]
    assert {"Findings", "Models", "Components"} <= set(page["folded"])
    assert page["opened"] == ["section-7"]
    assert not page["cut"]
    assert len(page["widths"]) >= 11
    assert min(page["widths"]) > 250
    assert "$x^$" in page["chartText"]
    assert (page["scripts"], page["overflow"], page["fetched"]) == (0, 0, 0)


@pytest.mark.parametrize(
    "name",
    ["subject_scores", "class_outcomes", "confusion_matrix", "model_comparison", "permutation_null", "score_plot"],
)
def test_each_plot_draws_on_the_axes_it_is_given(result, name):
    ax = Figure().add_subplot()
    assert getattr(unfool.plots, name)(result, ax=ax) is ax
    assert ax.has_data()


def test_the_error_curve_marks_its_minima(result):
    validation, training = unfool.plots.error_curve(result, Figure().add_subplot(), model="pls-lda").lines
    np.testing.assert_allclose(validation.get_ydata(), 1 - result.final.scores[1])
    for line in (validation, training):
        assert line.get_ydata()[line.get_markevery()[0]] == pytest.approx(line.get_ydata().min())


def test_warnings_lead_the_page_with_their_remedies_and_notes_are_folded(result):
    warning = Finding("duplicates", "warning", "<b>Rows</b> are copies.", "Drop them.")
    note = Finding("flat-channel", "note", "One is flat.", "Look at it.")
    page = BeautifulSoup(render(replace(result, findings=(warning, note))), "html.parser")
    assert page.h2.text == "Findings"
    for text in (warning.message, warning.remedy):
        assert not page.find(string=text).find_parent("details")
    assert "channels are flat" in page.find(string=note.message).find_parent("details").summary.text
    ids = [node["id"] for node in page.select("[id]")]
    assert len(ids) == len(set(ids))


@pytest.mark.parametrize("menu", ["", '<nav><a href="#section-1">Findings</a></nav>'])
def test_a_stamp_ends_the_verdict_of_pages_with_and_without_a_menu(menu):
    page = f'<header id="verdict"><p>Data.</p><p>Lockbox: stale.</p>{menu}</header><details><p>Old.</p></details>'
    aside = SetAside(("a",), n_subjects=3, n_rows=9, analyses_before=1, tests=())
    once = stamped(page, aside, {"Old.": "<New>"})
    soup = BeautifulSoup(once, "html.parser")
    starts = [node.text[:10] for node in soup.header.children]
    assert starts == ["Data.", "Lockbox: 3", "Warning (r", *["Findings"] * bool(menu)]
    assert soup.details.text == "<New>"
    assert stamped(once, aside, {}) == once


def test_saving_leaves_the_garbage_collector_as_it_was(result, tmp_path):
    before = gc.get_freeze_count()
    result.save(tmp_path)
    assert gc.get_freeze_count() <= before
    gc.freeze()
    try:
        with only_new_garbage():
            pass
        assert gc.get_freeze_count() > 10_000
    finally:
        gc.unfreeze()


def test_every_finding_that_can_be_raised_has_a_title():
    sources = (path.read_text(encoding="utf-8") for path in Path(unfool.__file__).parent.rglob("*.py"))
    raised = {name for source in sources for name in re.findall(r'Finding\(\s*"([a-z-]+)"', source)}
    assert "flat-channel" in raised and raised <= set(findings._TITLES)
