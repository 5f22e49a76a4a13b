"""Charts whose lettering is written directly, against what matplotlib would have drawn."""

from xml.etree import ElementTree

import matplotlib
import numpy as np
import pytest
from matplotlib.figure import Figure

from unfool.plots.style import axes, legend, plain
from unfool.report.svg.drawing import to_svg


def drawn(draw, tag, width=6):
    return ElementTree.fromstring(to_svg(draw, width, 3, "salt")).findall(f".//{{*}}{tag}")


def place(node):
    return float(node.get("x")), float(node.get("y"))


@pytest.mark.parametrize("limits", [(0, 10), (10, 0)])
def test_points_lie_at_their_ticks_and_those_outside_are_not_drawn(limits):
    def draw(ax):
        axes(ax).plot([2, 8, 11, np.nan], [0, 1, 1, 1], "o")
        ax.set_yticks([0, 1], ["low", "high"])
        ax.set_xlim(limits)

    labels = {node.text: place(node) for node in drawn(draw, "text")}
    points = [place(node) for node in drawn(draw, "use") if node.get("href")]
    expected = [(labels["2"][0], labels["low"][1]), (labels["8"][0], labels["high"][1])]
    np.testing.assert_allclose(np.subtract(points, expected), [(0, -3)] * 2, atol=0.5)  # to the text's baseline


def test_labels_are_matplotlibs_own_and_a_common_factor_is_named():
    def draw(ax):
        axes(ax).plot([0, 1], [0, 3e-7])
        ax.set(xticks=[], ylabel="Volts")
        ax.locator_params(nbins=4)

    draw(ax := Figure().add_subplot())
    low, high = ax.get_ylim()
    ticks = [label.get_text() for label in ax.get_yticklabels() if low <= label.get_position()[1] <= high]
    title = "Volts (\N{MULTIPLICATION SIGN} 1e\N{MINUS SIGN}7)"
    assert [node.text for node in drawn(draw, "text")] == [*ticks, title]


def test_a_lone_band_is_drawn():
    def draw(ax):
        axes(ax).fill_between([1, 2], [1, 1], [2, 3], color="#123456")

    assert any("#123456" in node.get("style", "") for node in drawn(draw, "*"))


@pytest.mark.parametrize("scale", ["linear", "log"])
def test_a_legend_keeps_names_as_text(scale):
    names = ["<b>&", "$x^$", '<path d="1.23456"']

    def draw(ax):
        for name in names:
            axes(ax).plot([1, 2], label=plain(name))
        ax.set_yscale(scale)
        legend(ax)

    assert set(names) <= {node.text for node in drawn(draw, "text")}


def test_a_long_legend_takes_more_rows():
    def draw(ax):
        for number in range(8):
            axes(ax).bar(number, 1, label=f"class {number}")
        legend(ax, 8)

    def rows(width):
        return len({node.get("y") for node in drawn(draw, "text", width) if node.text.startswith("class")})

    assert rows(10) == 1 and rows(3) > 2


def test_the_users_style_neither_changes_a_chart_nor_is_changed():
    def draw(ax):
        axes(ax).plot([1, 2])

    usual = to_svg(draw, 6, 3, "salt")
    with matplotlib.rc_context({"lines.linewidth": 9, "axes.grid": True, "text.usetex": True}):
        assert to_svg(draw, 6, 3, "salt") == usual
        assert matplotlib.rcParams["lines.linewidth"] == 9
