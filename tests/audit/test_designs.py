"""Cages, pairs, sites, copies and duller explanations: what the split, the test and the verdict make of them."""

import numpy as np
import pandas as pd
import pytest
from support import benchmark, run

import unfool
from unfool.audit.wording import methods_paragraph

traps = benchmark("traps")


def made(name, seed=0):
    return (traps.NO_EFFECT | traps.CLEAN)[name](np.random.default_rng(seed))


def evaluate(data, **options):
    return unfool.evaluate(data, "lda", **{"permutations": 39, "repeats": 1, "n_jobs": 1} | options)


def labellings(result):
    """(labelling, row)"""
    return result.question.relabelling.draw(20, np.random.default_rng(0))[:, result.design.block]


@pytest.mark.parametrize(
    ("name", "column"),
    [("cages", "cage"), ("cages-as-shuffled-numbers", "box"), ("batches", "batch"), ("twins", "family_id")],
)
def test_a_group_that_owns_the_label_is_split_and_permuted_whole(name, column):
    result = evaluate(made(name))
    group = result.data.meta[column].to_numpy()
    assert result.question.grouped_by == (column,)
    assert all(feature.startswith("marker") for feature in result.model.columns)
    assert pd.DataFrame([result.fold, *labellings(result)]).T.groupby(group).nunique().max().max() == 1
    assert repr(column) in str(result) and repr(column) in methods_paragraph(result)


def test_matched_pairs_stay_together_and_swap_within():
    result = evaluate(made("matched-pairs"))
    pair = result.data.meta["pair_id"].to_numpy()
    assert pd.Series(result.fold).groupby(pair).nunique().max() == 1
    assert (pd.DataFrame(labellings(result).T).groupby(pair).sum() == 1).all().all()
    assert len(np.unique(labellings(result), axis=0)) == 21


@pytest.mark.parametrize("name", ["cages-numbered-in-each-arm", "cages-numbered-in-each-room"])
def test_cages_whose_numbers_restart_are_never_divided(name):
    result = evaluate(made(name))
    assert pd.DataFrame([result.fold, *labellings(result)]).T.groupby(np.arange(60) // 5).nunique().max().max() == 1
    assert result.permutation.floor < 0.05 and len(result.model.columns) == 12


def test_the_user_can_keep_a_feature_that_looks_like_a_site_or_a_clock(tmp_path):
    rng, labels = np.random.default_rng(0), np.arange(80) // 40
    data = traps.table(rng.standard_normal((80, 4)), labels, tissue=np.repeat([*"abab"], [30, 10, 10, 30]))
    assert "tissue=a" not in evaluate(data).model.columns
    assert "tissue=a" in evaluate(data, new="subject").model.columns
    columns = {"subject": np.arange(80) // 4, "label": labels, "x": rng.random(80), "load": np.arange(80) % 4 * 50}
    pd.DataFrame(columns).to_csv(path := tmp_path / "t.csv", index=False)
    assert evaluate(unfool.read(path)).model.columns == ("x",)
    assert evaluate(unfool.read(path, channels="x,load")).model.columns == ("x", "load")


def test_new_overrules_what_the_data_suggest():
    assert evaluate(made("cages"), new="subject").question.grouped_by == ()
    result = evaluate(made("balanced-sites-and-random-gaps"), new="site")
    assert result.question.new_columns == ("site",) and result.fold.max() == 2
    with pytest.raises(unfool.InputError, match="no column 'ward'"):
        evaluate(made("cages"), new="ward")


def test_a_site_is_no_feature_and_labels_move_within_it():
    result = evaluate(made("site-in-the-markers"))
    counts = pd.DataFrame(labellings(result).T).groupby(result.data.meta["Zentrum"].to_numpy()).sum()
    assert counts.nunique(axis=1).max() == 1
    assert result.score > 0.7 and result.conclusion.kind == "explained" and "'Zentrum'" in result.conclusion.sentence


def test_a_real_effect_survives_a_confounded_site():
    rng, labels = np.random.default_rng(0), np.arange(120) % 2
    place = traps.aligned(labels, 0.75, rng)
    data = traps.table(traps.shifted(labels, rng) + place[:, None] / 2, labels, site=traps.codes("H", place))
    assert evaluate(data).conclusion.sentence.startswith("Better than chance (p = 0.025 within each 'site'")


@pytest.mark.parametrize("name", ["traits", "a-marker-that-rises", "patients-with-their-drug"])
def test_what_only_resembles_a_fault_takes_nothing_away(name):
    result = evaluate(data := made(name))
    assert result.model.columns == tuple(data.columns) and result.conclusion.kind == "better"


@pytest.mark.parametrize(
    ("name", "words"),
    [
        ("missingness", "which values are missing"),
        ("lengths", "length"),
        ("missingness-as-a-number", "which values are missing"),
        ("padded-lengths", "length"),
        ("year-of-collection", "time order"),
        ("site-as-a-number-with-gaps", "'ort'"),
        ("rest-comes-first", "time order"),
        ("clock-under-a-strange-name", "time order"),
        ("patients-enrolled-first", "time order"),
        ("site-under-a-strange-name", "'origin' carries the result"),
    ],
)
def test_a_duller_explanation_takes_the_place_of_better_than_chance(name, words):
    data = made(name)
    if name == "missingness":  # A linear model sees gaps only where they are filled with something unusual.
        result = unfool.evaluate(data, "forest", permutations=0, repeats=1, n_jobs=1)
    else:
        result = evaluate(data)
    assert result.conclusion.kind == "explained" and words in result.conclusion.sentence
    assert words in " ".join(str(result).splitlines()[:5]) and "Better than chance" not in str(result)


def test_a_clock_is_no_channel_and_the_model_takes_files_that_have_it():
    result = evaluate(data := made("clock-as-a-channel"))
    assert result.model.columns == ("C3", "C4") and result.score < 0.75
    assert np.array_equal(result.model.predict(data.X), result.model.predict(data))


@pytest.mark.parametrize(
    ("name", "n_people"),
    [("subjects-under-three-names", 24), ("trimmed-copies", 20), ("shifted-and-rescaled-copies", 20)],
)
def test_copies_under_other_names_are_split_and_permuted_as_one(name, n_people):
    result = evaluate(made(name))
    unit = result.design.unit[result.design.subject]
    assert len(set(unit)) == n_people
    assert pd.DataFrame([result.fold, *labellings(result)]).T.groupby(unit).nunique().max().max() == 1


@pytest.mark.parametrize(
    ("name", "least"), [("smote", 64), ("smote-wide-and-rounded", 62), ("smote-in-whole-numbers", 60)]
)
def test_rows_between_others_are_left_out(name, least):
    result = evaluate(made(name))
    left = pd.Series(result.data.labels).value_counts()
    assert left["control"] == 80 and 14 <= left["case"] <= 80 - least
    assert f"{80 - left['case']} rows" in methods_paragraph(result) and not result.above_chance


def test_rows_along_a_smooth_path_are_kept():
    rng = np.random.default_rng(0)
    X = np.sin(np.linspace(0, 12, 300)[:, None] * rng.uniform(1, 4, 15)) + 0.003 * rng.standard_normal((300, 15))
    assert evaluate(unfool.Dataset(X, np.arange(300) // 25 % 2, subjects=np.arange(300) // 50)).n_rows == 300


def test_a_dilution_series_is_kept():
    rng, subjects = np.random.default_rng(0), np.arange(120) % 24
    X = rng.lognormal(size=(24, 15))[subjects] * rng.uniform(0.8, 1.2, (120, 1))
    assert evaluate(unfool.Dataset(X, subjects % 2, subjects=subjects)).n_rows == 120


def test_a_file_sorted_by_a_feature_hides_no_groups():
    rng, labels = np.random.default_rng(0), np.arange(80) % 2
    X = traps.shifted(labels, rng, 3) + (age := rng.normal(size=80))[:, None] / 2
    assert evaluate(traps.table(X, labels, order=np.argsort(age), age=age)).conclusion.kind == "better"


def test_mostly_empty_rows_are_no_copies():
    rng = np.random.default_rng(0)
    X = rng.standard_normal((300, 6))
    X[:120, 1:] = np.nan
    result = evaluate(unfool.Dataset(X, np.arange(300) % 2, subjects=None), permutations=0)
    assert "duplicates" not in [finding.id for finding in result.findings]


def test_short_recordings_are_left_out_and_counted_by_class():
    result = evaluate(made("short-stretches"))
    assert result.data.X.shape[1:] == (1, 100)
    assert "24 of 32" in methods_paragraph(result)


def test_the_command_holds_out_cages_and_predicts_for_new_ones(tmp_path):
    rng, cage = np.random.default_rng(0), np.repeat(np.arange(18), 4)
    frame = pd.DataFrame(traps.shifted(cage % 2, rng)).add_prefix("m")
    frame = frame.assign(subject=traps.codes("S", range(72)), label=cage % 2, dam=traps.codes("D", cage))
    frame[:48].to_csv(known := tmp_path / "known.csv", index=False)
    frame[48:].to_csv(new := tmp_path / "new.csv", index=False)
    printed = run("evaluate", known, "--test", new, "--models", "lda", "--repeats", 1, "--out", tmp_path / "out")
    assert "of a new 'dam'" in printed and "Better than chance" in printed
    assert "S71" in run("predict", tmp_path / "out/model.unfool", new)
