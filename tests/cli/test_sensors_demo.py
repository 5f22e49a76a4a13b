import json

from support import run


def test_every_model_beats_chance_by_far_with_one_subject_left_out(tmp_path):
    run("demo", "sensors", "--out", tmp_path)
    results = json.loads((tmp_path / "results.json").read_text())
    assert (results["n_rows"], results["n_subjects"], results["n_folds"]) == (550, 5, 5)
    assert {line["model"] for line in results["models"] if line["score"] > 0.5} == {
        "knn",
        "bayes-mlp",
        "svm",
        "mixture",
    }
    report = (tmp_path / "report.html").read_text()
    for words in ("macro average", "standard deviation", "what was chosen without them", "What matters"):
        assert words in report
