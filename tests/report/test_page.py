"""The report as a browser shows it, and each plot by itself."""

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
from matplotlib.figure import Figure
from support import study

import unfool
from unfool.report.sections import findings

HOSTILE = {"class 0": "<script>alert(1)</script>", "class 1": "$x^$", "class 2": "_=1+1 心"}
PROBE = """<iframe src="report.html" width="1000" height="800" onload="
  const page = this.contentDocument, all = selector => [...page.querySelectorAll(selector)];
  document.body.textContent = JSON.stringify({
    first: page.body.firstElementChild.innerText,
    headings: all('h2').map(node => node.textContent),
    widths: all('figure > svg').map(node => node.getBoundingClientRect().width),
    chartText: all('svg text').map(node => node.textContent),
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
    assert {"Subjects", "Classes", "Models", "Components"} <= set(page["headings"])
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


def test_every_finding_that_can_be_raised_has_a_title():
    sources = (path.read_text(encoding="utf-8") for path in Path(unfool.__file__).parent.rglob("*.py"))
    raised = {name for source in sources for name in re.findall(r'Finding\(\s*"([a-z-]+)"', source)}
    assert "flat-channel" in raised and raised <= set(findings._TITLES)
