"""Files of every released format still open, and mean what they meant. All were made from simulated data."""

import json
import re
import shutil
import zipfile
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from support import study

import unfool
from unfool.discovery import import_all
from unfool.io import read_measurements
from unfool.stored import STORED

FOLDER = Path(__file__).parent.parent / "fixtures/format-1"
EXPECTED = {
    path.parent / f"{name}.unfool": case
    for path in FOLDER.parent.glob("*/predictions.json")
    for name, case in json.loads(path.read_text()).items()
}


@pytest.mark.filterwarnings("ignore:Withheld")
@pytest.mark.parametrize("path", sorted(EXPECTED), ids=lambda path: f"{path.parent.name}/{path.stem}")
def test_a_stored_model_predicts_as_it_did(path):
    model, X = unfool.load(path), [np.array(row) for row in EXPECTED[path]["X"]]
    if EXPECTED[path].get("from_file"):
        np.save("recording.npy", X[0])
        X = read_measurements("recording.npy", preparation=model.preparation, rate=model.rate)
    expected = pd.DataFrame({"unusual": False, "reason": ""} | EXPECTED[path]["table"])
    pd.testing.assert_frame_equal(
        model.table(X).fillna(np.nan), expected, check_dtype=False, check_like=True, atol=1e-4
    )


def test_every_stored_type_is_in_some_fixture():
    for package in ("features", "distances", "fitting", "models", "evaluation", "evaluation.simca", "signal"):
        import_all(f"unfool.{package}")
    headers = [zipfile.Path(path, "model.json").read_text() for path in FOLDER.parent.glob("*/*.unfool")]
    # Folds' scores are only ever in checkpoints, which no other version reads.
    assert set(STORED) - set(re.findall(r'"type": "(.*?)"', "".join(headers))) == {"fold-scores"}


def test_stored_results_still_count_and_keep_their_keys(tmp_path):
    shutil.copy(FOLDER / "results.json", tmp_path)
    saved = unfool.evaluate(study(6, 2), "lda", permutations=0).save(tmp_path)
    assert saved.provenance.analyses == 2
    assert (tmp_path / "earlier/1/results.json").read_bytes() == (FOLDER / "results.json").read_bytes()
    old, new = (json.loads((folder / "results.json").read_text()) for folder in (FOLDER, tmp_path))
    assert set(old) <= set(new)
