"""Each finding appears where its fault was planted, and not on clean data."""

import json

import numpy as np
import pandas as pd
import pytest
from support import run, study

import unfool


def evaluate(data, **options):
    return unfool.evaluate(data, "lda", permutations=0, **options)


def found(result, id, severity="warning"):
    return [finding for finding in result.findings if (finding.id, finding.severity) == (id, severity)]


def table(n=120, seed=0, **extra):
    rng, labels = np.random.default_rng(seed), np.arange(n) * 2 // n
    frame = pd.DataFrame(rng.normal(size=(n, 6)) + 0.5 * labels[:, None], columns=list("abcdef"))
    return unfool.Dataset(
        frame.assign(**{name: make(labels, rng) for name, make in extra.items()}), labels, subjects=None
    )


def test_clean_data_do_not_cry_wolf():
    alarms = [
        finding.id
        for seed in range(20)
        for finding in evaluate(table(seed=seed)).findings
        if finding.severity == "warning"
    ]
    assert len(alarms) <= 1


def test_rows_declared_independent_that_are_not():
    data = study(20, n_classes=2, rows=5, one_label=True)
    assert not found(evaluate(data), "hidden-groups")
    assert found(evaluate(unfool.Dataset(data.X, data.labels, subjects=None)), "hidden-groups")


def test_names_betray_the_groups_of_a_shuffled_file():
    data = study(20, n_classes=2, rows=5, one_label=True).take(np.random.default_rng(0).permutation(100))
    meta = {"name": [f"{subject}_{row}" for row, subject in enumerate(data.subjects)]}
    [finding] = found(evaluate(unfool.Dataset(data.X, data.labels, subjects=None, meta=meta)), "hidden-groups")
    assert finding.evidence["column"] == "name"


@pytest.mark.parametrize(
    "leak",
    [
        lambda labels, rng: labels * 3.0,
        lambda labels, rng: labels + rng.normal(0, 0.1, len(labels)),
        lambda labels, rng: labels + rng.random(len(labels)),
        lambda labels, rng: np.where(labels, np.nan, rng.normal(size=len(labels))),
    ],
)
def test_a_column_that_gives_the_label_away(leak):
    findings = found(evaluate(table(dose=leak)), "label-proxy")
    assert [one.evidence["columns"] for one in findings if "proxy" not in one.evidence] == [["dose"]]


def test_classes_that_differ_in_everything_have_no_proxy():
    data = table()
    assert not found(evaluate(data.changed(X=data.X + 5 * data.labels[:, None])), "label-proxy")


@pytest.mark.parametrize("shuffled", [False, True])
def test_a_row_counter_is_left_out(shuffled):
    order = np.random.default_rng(0).permutation(120) if shuffled else np.arange(120)
    result = evaluate(table(id=lambda labels, _: np.arange(len(labels)) + 1).take(order))
    assert "id" not in result.model.columns
    assert result.score == evaluate(table().take(order)).score
    assert found(result, "label-proxy", "note")[0].evidence["columns"] == ["id"]


@pytest.mark.parametrize("longer", [0, 200])
def test_a_length_that_gives_the_label_away(longer):
    rng, labels = np.random.default_rng(0), np.arange(30) % 2
    series = [rng.normal(size=300 + rng.integers(80) + longer * label) for label in labels]
    result = evaluate(unfool.Dataset(series, labels, subjects=None, kind="signal"), features="spectrogram")
    assert len(found(result, "label-proxy")) == bool(longer)


def test_few_subjects_and_a_lonely_class():
    data = study(5, n_classes=2, one_label=True)
    result = evaluate(data.changed(labels=np.where(np.arange(20) < 2, "rare", data.labels)))
    assert found(result, "unevaluable-class")[0].evidence["classes"] == ["rare"]
    assert found(evaluate(data), "too-few-subjects")[0].evidence["smallest_p"] == pytest.approx(0.1)
    assert not found(evaluate(study(7, n_classes=2, one_label=True)), "too-few-subjects")
    assert found(result, "unverifiable-features", "note")


def two_sites(n=400):
    """The features know the site and nothing else, and the site goes with the label."""
    rng = np.random.default_rng(0)
    site = np.arange(n) % 2
    labels = np.where(rng.random(n) < 0.85, site, 1 - site)
    return pd.DataFrame(rng.normal(size=(n, 4)) + 3 * site[:, None], columns=list("abcd")).assign(
        site=site, label=labels
    )


def test_a_model_that_knows_only_the_site_is_at_chance_within_sites(tmp_path):
    frame = two_sites()
    by_name = evaluate(unfool.Dataset(frame.drop(columns="label"), frame["label"], subjects=None), confound="site")
    by_value = evaluate(unfool.Dataset(frame[list("abcd")], frame["label"], subjects=None), confound=frame["site"])
    [finding] = found(by_name, "confound")
    assert finding == found(by_value, "confound")[0] and "site" not in by_name.model.columns
    assert by_name.score > 0.8 and finding.evidence["score"] > 0.8
    assert [level["score"] for level in finding.evidence["levels"]] == pytest.approx([0.5, 0.5], abs=0.05)

    frame.replace({"site": {0: "<north>", 1: "south"}}).to_csv(tmp_path / "sites.csv", index=False)
    options = ("--independent", "--models", "lda", "--permutations", 0, "--out", tmp_path)
    assert "Warning (confound)" in run("evaluate", tmp_path / "sites.csv", "--confound", "site", *options)
    assert "<td>&lt;north&gt;</td>" in (tmp_path / "report.html").read_text()
    assert "--confound site" in json.loads((tmp_path / "results.json").read_text())["provenance"]["command"]


def test_confounds_that_are_harmless_total_or_misnamed():
    data = table()
    age = np.random.default_rng(1).uniform(20, 80, len(data))
    assert len(found(evaluate(data, confound=age), "confound", "note")[0].evidence["levels"]) == 4
    assert "No level holds two classes" in found(evaluate(data, confound=data.labels), "confound")[0].message
    for confound, message in (("site", "no column 'site'"), (age[1:], "one value for each row")):
        with pytest.raises(unfool.InputError, match=message):
            evaluate(data, confound=confound)


def test_the_folder_counts_analyses_of_the_same_data(tmp_path):
    data = study(8)
    assert evaluate(data).save(tmp_path).provenance.analyses == 1
    assert evaluate(study(8, seed=1)).save(tmp_path).provenance.analyses == 1
    again = unfool.evaluate(data.select(data.columns[:2]), "ridge", permutations=0).save(tmp_path)
    assert found(again, "repeated-analysis")[0].evidence["analyses"] == 2
    assert "seen 2 analyses" in (tmp_path / "report.html").read_text()


def test_only_scores_of_one_label_and_one_metric_are_compared(tmp_path):
    data, path = table(), tmp_path / "t.csv"
    frame = pd.DataFrame(data.X, columns=data.columns).assign(ill=data.labels, old=np.arange(120) % 2)
    frame.to_csv(path, index=False)

    def saved(label, **options):
        data = unfool.read(path, label=label, independent=True, channels="a,b,c")
        return unfool.evaluate(data, "ridge", permutations=0, **options).save(tmp_path / "out")

    first, *others = map(saved, ["ill", "old", "e", "f"])
    assert [one.provenance.analyses for one in others] == [1, 1, 1]
    again = saved("ill", metric="auc")
    [finding] = found(again, "repeated-analysis")
    assert finding.message.endswith(f"scored {first.score:.2f} in balanced accuracy and {again.score:.2f} in AUC.")


def test_labels_without_a_name_are_told_apart_by_their_classes(tmp_path):
    X = table().X
    for labels, n in ((["a", "b"] * 60, 1), (X.sum(axis=1), 1), (["c", "d"] * 60, 1), (["a", "b", "e"] * 40, 2)):
        result = unfool.evaluate(unfool.Dataset(X, labels, subjects=None), "ridge", permutations=0)
        assert result.save(tmp_path).provenance.analyses == n


def test_public_data(public_data):
    voices = unfool.read(public_data / "parkinsons" / "parkinsons.data", label="status", independent=True)
    assert found(evaluate(voices), "hidden-groups")
    glass = evaluate(unfool.read(public_data / "glass" / "glass.data", label=-1, independent=True))
    assert len(glass.model.columns) == 9 and found(glass, "label-proxy", "note")[0].evidence["columns"]
    assert found(glass, "duplicates")[0].evidence["exact"] == 1
