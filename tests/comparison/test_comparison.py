import json
from itertools import combinations, product

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats
from support import run

from unfool import plots
from unfool.comparison.ranking import compare, holm, signed_rank_test


def scores(n=20, seed=0, **means):
    rng = np.random.default_rng(seed)
    table = {name: mean + 0.02 * rng.standard_normal(n) for name, mean in means.items()}
    return pd.DataFrame(table, index=[f"set {i}" for i in range(n)])


@given(st.lists(st.integers(-4, 4), max_size=9))
def test_signed_rank_test_counts_every_assignment_of_signs(values):
    kept = np.array([value for value in values if value])
    ranks = stats.rankdata(np.abs(kept))
    extreme = [abs(ranks @ signs) >= abs(ranks @ np.sign(kept)) for signs in product((-1, 1), repeat=len(kept))]
    assert signed_rank_test(np.array(values))[0] == pytest.approx(np.mean(extreme))


@pytest.mark.parametrize(("n", "decimals"), [(7, 9), (50, 9), (120, 1)])
def test_signed_rank_test_agrees_with_scipy(n, decimals):
    differences = np.random.default_rng(n).normal(0.3, 1, n).round(decimals)
    assert signed_rank_test(differences)[0] == pytest.approx(stats.wilcoxon(differences).pvalue)


def test_holm_by_hand():
    assert holm(np.array([0.04, 0.01, 0.03, 0.005, 0.9])) == pytest.approx([0.09, 0.04, 0.09, 0.025, 0.9])


def test_equal_methods_are_seldom_told_apart():
    told = [(compare(scores(12, seed, a=0.8, b=0.8, c=0.8)).pairs["better"] != "").any() for seed in range(150)]
    assert np.mean(told) <= 0.07


@pytest.mark.parametrize(("n", "opening"), [(1, "We cannot tell"), (3, "We cannot tell"), (6, "a is better than b")])
def test_winning_everywhere_takes_six_data_sets(n, opening):
    result = compare(scores(n, a=0.9, b=0.5))
    assert str(result).startswith(opening) and result.n_needed == 6


def test_wins_ties_and_ranks_ignore_rounding_error():
    result = compare(pd.DataFrame({"a": [0.1 + 0.2, 0.9, 0.8, 0.5], "b": [0.3, 0.8, 0.7, 0.6]}))
    assert result.pairs.loc[0, ["wins", "ties", "losses", "p"]].tolist() == [2, 1, 1, 1.0]
    assert result.ranks.to_dict() == {"a": 1.375, "b": 1.625}


def test_errors_give_the_same_answer_as_accuracies():
    table = scores(a=0.7, b=0.8, c=0.79)
    pd.testing.assert_frame_equal(compare(table).pairs, compare(1 - table, lower_is_better=True).pairs)


@given(st.integers(0, 1000))
def test_cliques_are_the_longest_runs_that_hold_no_difference(seed):
    result = compare(scores(15, seed, **{name: 0.8 + 0.012 * i for i, name in enumerate("abcde")}))
    order, told = list(result.ranks.index), result.pairs.query("better != ''")
    runs = [order[i:j] for i, j in combinations(range(6), 2) if j - i > 1]
    runs = [one for one in runs if not (told["first"].isin(one) & told["second"].isin(one)).any()]
    assert result.cliques == [one for one in runs if not any(set(one) < set(other) for other in runs)]


def test_training_scores_are_matched_by_name():
    test = pd.DataFrame({"a": [0.9, 0.9, 0.7, 0.8, 0.9], "b": 0.8}, index=list("vwxyz"))
    train = pd.DataFrame({"b": 0.5, "a": [0.6, 0.4, 0.4, 0.6]}, index=list("yxwv"))
    result = compare(test, train)
    assert result.foresight("a", "b") == (2, 3)
    corners = [text.get_text() for text in plots.gain_plot(result).texts]
    assert corners == ["foreseen gain: 1", "foreseen loss: 1", "false hope: 0", "missed gain: 1"]


@pytest.mark.parametrize("lower_is_better", [False, True])
def test_the_scatter_names_the_side_where_the_winners_points_lie(lower_is_better):
    ax = plots.method_scatter(compare(scores(a=0.9, b=0.5), lower_is_better=lower_is_better))
    x, y = ax.collections[0].get_offsets().T
    [(across, up)] = [text.get_position() for text in ax.texts if text.get_text().endswith("wins 20")]
    assert np.all((y > x) == (up > across))


def test_long_tables_average_repeats_and_gaps_leave_a_data_set_out():
    lines = [("x", "a", "0.5"), ("x", "a", "0.7 (3)"), ("x", "b", "0.4 ± 0.1"), ("y", "a", "0.9"), ("y", "b", "-")]
    result = compare(pd.DataFrame(lines, columns=["Data set", "Method", "Score"]))
    assert result.scores.to_dict("index") == {"x": {"a": 0.6, "b": 0.4}} and result.left_out == ("y",)


@pytest.mark.parametrize(
    ("text", "options", "message"),
    [
        ("name,a,b\nx,0.5,high\n", [], "'b' has 'high' for 'x'"),
        ("name,a,b\nx,0.5,inf\n", [], "not a score"),
        ("name,a,b\nx,0.5,0.6\nx,0.5,0.7\n", [], "occur twice: 'x'"),
        ("name,a\nx,0.5\n", [], "needs two methods"),
        ("name,a,b\nx,0.5,\ny,,0.5\n", [], "no data set has a score for every method"),
        ("a,b,c\n0.4,0.5,0.6\n", [], "holds scores and not names"),
        ("name,a,b\nx,0.5,0.6\n", ["--methods", "a,c"], "no scores for 'c'"),
        ("name,a,b\nx,0.5,0.6\n", ["--dataset", "set"], "no column 'set'"),
    ],
)
def test_bad_tables_are_explained(text, options, message, tmp_path):
    (tmp_path / "scores.csv").write_text(text)
    output = run("compare", tmp_path / "scores.csv", *options, "--out", tmp_path / "out", status=2)
    assert message in output and "scores.csv" in output


def test_the_command_writes_a_page_in_which_names_stay_text(tmp_path):
    for name, seed in (("test.csv", 0), ("train.csv", 1)):
        scores(seed=seed, **{"<b>$x^$": 0.9, "plain": 0.7}).to_csv(tmp_path / name, index_label="dataset")
    output = run("compare", tmp_path / "test.csv", "--train", tmp_path / "train.csv", "--out", tmp_path / "out")
    assert "20 wins, 0 ties, 0 losses" in output
    page = (tmp_path / "out" / "comparison.html").read_text()
    assert page.count("<svg") == 3 and "<b>$" not in page and "&lt;b&gt;$x^$" in page
    [pair] = json.loads((tmp_path / "out" / "comparison.json").read_text())["pairs"]
    assert pair["p_holm"] == pytest.approx(2**-19) and pair["foreseen"] == 20


def test_published_accuracies_give_the_published_order(public_data):
    result = compare(public_data / "ucr_results" / "mean_30_resamples_accuracy.csv")
    assert len(result.scores) == 112 and result.ranks.index[[0, 1, -1]].tolist() == ["HC2", "MR-Hydra", "1NN-DTW"]
