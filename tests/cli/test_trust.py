import pandas as pd
from sklearn.linear_model import LogisticRegression
from support import run, study

import unfool


def test_an_outside_model_is_used_only_on_trust(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    data = study(16, 2, rows=2)
    pd.DataFrame(data.X).add_prefix("v").assign(label=data.labels, subject=data.subjects).to_csv("a.csv", index=False)
    run("lock", "a.csv", "--out", "out")
    result = unfool.evaluate(unfool.read("a.csv"), {"mine": LogisticRegression()}, permutations=0, folds=3, repeats=1)
    result.save("out")
    pd.DataFrame(study(2, 2, seed=1).X).add_prefix("v").to_csv("new.csv", index=False)
    for words in (["predict", "out", "new.csv"], ["test", "a.csv", "--out", "out"]):
        assert "LogisticRegression" in run(*words, status=2)
        run(*words, "--trust")
