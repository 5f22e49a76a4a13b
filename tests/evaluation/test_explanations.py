import numpy as np
import pytest
from matplotlib.figure import Figure
from sklearn.metrics import precision_recall_fscore_support
from support import study

import unfool
from unfool.data import simulate
from unfool.data.dataset import Measurements
from unfool.evaluation import tables
from unfool.evaluation.importance import importance
from unfool.features import Summary
from unfool.features.grouping import feature_groups


def evaluate(X, labels, subjects, models="lda", features="auto", **described):
    return unfool.evaluate(unfool.Dataset(X, labels, subjects=subjects, **described), models, features, permutations=0)


@pytest.fixture(scope="module")
def result():
    return unfool.evaluate(study(6, uneven=True), "ridge,pls-lda", permutations=0)


def test_the_class_table_agrees_with_scikit_learn(result):
    for predicted in (result.predicted, np.minimum(result.predicted, 1)):
        expected = np.transpose(precision_recall_fscore_support(result.design.labels, predicted, zero_division=0)[:3])
        summary = [expected.mean(axis=0), expected.std(axis=0, ddof=1)]
        np.testing.assert_allclose(tables.class_table(result, predicted), np.vstack([expected, *summary]))


def test_each_subject_is_listed_with_the_model_that_predicted_them(result):
    table, settings = tables.subject_table(result), tables.fold_settings(result)
    for subject, line in table.iterrows():
        model, own = result.fold_model(line["fold"]), result.data.take(result.data.subjects == subject)
        assert line["accuracy"] == pytest.approx(np.mean(model.predict(own) == own.labels))
        title, setting = model.members[0].title.removesuffix(")").split(" (")
        assert (line["chosen"], settings.at[line["fold"], title]) == (model.members[0].title, setting)
        assert tables.subject_accuracies(result).at[subject, title] == pytest.approx(line["accuracy"])


@pytest.mark.parametrize("width", [8, 700])
def test_the_one_telling_feature_leads_though_each_fold_has_one_label(width):
    X, subjects = np.random.default_rng(0).standard_normal((160, width)), np.arange(160) % 8
    X[:, 5] += 6 * (subjects % 2)
    table = importance(evaluate(X, subjects % 2, subjects, "pls-lda")).views["features"]
    assert table.index[0] == "x6"
    assert table["importance"].iloc[0] > 3 * table["importance"].iloc[1:].abs().max()


@pytest.mark.parametrize(("baseline", "axis"), [(0, "R² lost"), (100, "Share of the added error")])
def test_losses_beyond_any_r2_are_drawn_as_shares(baseline, axis, tmp_path):
    rng = np.random.default_rng(0)
    X = rng.standard_normal((200, 4))
    y = X[:, 0] - X[:, 1] + 0.1 * rng.standard_normal(200)
    result = evaluate(X + baseline * rng.standard_normal((200, 1)), y, None, "pls").save(tmp_path)
    for one in (result, unfool.load_result(tmp_path)):
        ax = unfool.plots.importance(one, Figure().add_subplot())
        bars = [bar.get_width() for bar in ax.patches]
        assert ax.get_xlabel() == axis and bars[:2] == pytest.approx([0.5 if baseline else 1] * 2, rel=0.3)
        assert {label.get_text() for label in ax.get_yticklabels()[:2]} == {"x1", "x2"}
    assert ("share of the squared error" in (tmp_path / "report.html").read_text()) == bool(baseline)


def test_a_feature_that_only_marks_subjects_has_no_importance():
    rng, subjects = np.random.default_rng(0), np.arange(400) % 40
    X = np.column_stack([rng.standard_normal(40)[subjects], subjects % 2 + rng.normal(0, 0.4, 400)])
    found = importance(evaluate(X, subjects % 2, subjects, "forest")).views["features"]["importance"]
    assert found["x1"] < 0.05 < 0.15 < found["x2"]


@pytest.mark.parametrize(("models", "features"), [("lda", "summary"), ("lda", "counts"), ("dtw", "auto")])
@pytest.mark.parametrize("ragged", [False, True])
def test_the_telling_channel_leads(models, features, ragged):
    X, labels = np.random.default_rng(0).standard_normal((60, 3, 40)), np.arange(60) % 2
    X[:, 1] += 3 * labels[:, None] * np.sin(np.arange(40) / 4)
    X = [x[:, : 40 - i % 5 * ragged] for i, x in enumerate(X)]
    result = evaluate(X, labels, np.arange(60) // 10, models, features, columns=["a", "a b", "c"])
    assert importance(result).views["channels"].index[0] == "a b"
    ax = unfool.plots.importance(result, Figure().add_subplot(), of="channels")
    assert ax.get_yticklabels()[0].get_text() == "a b"


def test_a_correlation_belongs_to_both_its_channels():
    data = simulate.sensor_study(1, 1)
    names, views = np.array(Summary().names(data)), feature_groups(data, Summary())
    assert list(names[views["channels"]["back"]]) == [name for name in names if "back" in name]
    assert len(views["features"]["correlation"]) == 10
    many = Measurements(np.zeros((1, 100, 8)))
    assert len(feature_groups(many, Summary())["channels"]) == 24
