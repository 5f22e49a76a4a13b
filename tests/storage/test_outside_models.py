import io
import json
import sys
import zipfile
from importlib.metadata import version
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from lightgbm import LGBMClassifier
from packaging.version import Version
from sklearn.calibration import CalibratedClassifierCV
from sklearn.compose import make_column_transformer
from sklearn.ensemble import GradientBoostingRegressor, RandomForestClassifier
from sklearn.feature_selection import SelectKBest
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV, GroupKFold
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer
from sklearn.svm import SVC
from support import study

import unfool
from unfool import InputError
from unfool.archive import checksum, zipped
from unfool.evaluation.design import Design
from unfool.evaluation.nested import Plan, final_model, nested
from unfool.evaluation.parallel.workers import Workers
from unfool.evaluation.questions import Question
from unfool.storage.model_file import dumps
from unfool.storage.trust import is_standard

STUDY = study(6, 2, n_features=3)
FRAME = pd.DataFrame(STUDY.X, columns=["age", "pulse", "mass"]).mask(np.eye(len(STUDY), 3, dtype=bool))
FIXTURE = Path(__file__).parents[1] / "fixtures/format-4-outside"
BY_NAME = make_pipeline(make_column_transformer((SimpleImputer(), ["pulse", "age"])), LogisticRegression())


def fitted(estimator, labels=STUDY.labels):
    data = unfool.Dataset(FRAME, labels, subjects=STUDY.subjects)
    plan = Plan({"theirs": estimator}, folds=3, repeats=1)
    return final_model(nested(data, Question.of(data, Design.of_data(data)), plan, Workers()))


@pytest.fixture
def path(tmp_path):
    return tmp_path / "model.unfool"


@pytest.mark.parametrize(
    "estimator",
    [
        BY_NAME,
        LGBMClassifier(n_estimators=2, min_child_samples=2, verbose=-1, n_jobs=1),
        GridSearchCV(RandomForestClassifier(2), {"max_depth": [2]}, cv=GroupKFold(2)),
        make_pipeline(SelectKBest(k=2), FunctionTransformer(np.tanh), CalibratedClassifierCV(SVC(), cv=GroupKFold(2))),
        GradientBoostingRegressor(n_estimators=2, min_samples_leaf=2),
    ],
)
def test_it_is_saved_repeatably_and_predicts_the_same(estimator, path):
    labels = STUDY.X.sum(axis=1) if isinstance(estimator, GradientBoostingRegressor) else STUDY.labels
    path.write_bytes(dumps(model := fitted(estimator, labels)))
    with pytest.raises(InputError, match=rf"{type(estimator).__name__}'.*--trust"):
        unfool.load(path)
    pd.testing.assert_frame_equal(unfool.load(path, trust=True).table(FRAME), model.table(FRAME))
    assert dumps(fitted(estimator, labels)) == path.read_bytes()


def renamed(content, module, name):
    """The model file, with another class for its estimator."""

    def members(content):
        archive = zipfile.ZipFile(io.BytesIO(content))
        return {name: archive.read(name) for name in archive.namelist() if name != "sha256"}

    outer = members(content)
    [member] = [name for name in outer if name.endswith(".skops")]
    inner = members(outer[member])
    schema = json.loads(inner["schema.json"]) | {"__module__": module, "__class__": name}
    outer[member] = zipped(inner | {"schema.json": json.dumps(schema).encode()})
    return zipped(outer | {"sha256": checksum(outer)})


def test_other_types_are_not_even_imported_until_they_are_listed(path, monkeypatch):
    path.with_name("own_model.py").write_text("from sklearn.pipeline import Pipeline\nclass Own(Pipeline): pass")
    monkeypatch.syspath_prepend(path.parent)
    path.write_bytes(renamed(dumps(model := fitted(BY_NAME)), "own_model", "Own"))
    for trust in (False, True, [SVC]):
        with pytest.raises(InputError, match=r"'own_model\.Own'"):
            unfool.load(path, trust)
        assert "own_model" not in sys.modules
    np.testing.assert_array_equal(unfool.load(path, ["own_model.Own"]).predict(FRAME), model.predict(FRAME))
    del sys.modules["own_model"]
    with pytest.raises(InputError, match="trust must be"):
        unfool.load(path, "no")
    path.write_bytes(renamed(dumps(model), "not_installed", "Own"))
    with pytest.raises(InputError, match=r"cannot be built here.*not_installed"):
        unfool.load(path, ["not_installed.Own"])


@pytest.mark.parametrize(
    "name",
    [
        *("builtins.eval", "numpy.load", "numpy.memmap", "numpy.testing._private.utils.runstring"),
        *("scipy.io._netcdf.netcdf_file", "sklearn.datasets._base.load_files", "sklearn_other.Model"),
        *("sklearn.pipeline.Counter", "sklearn.utils._testing.TempMemmap", "sklearn.base.clone"),
    ],
)
def test_trust_does_not_cover_all_that_lies_in_a_trusted_package(name):
    assert not is_standard(name)


def test_a_stored_file_predicts_as_it_did():
    expected = json.loads((FIXTURE / "expected.json").read_text())
    if any(Version(version(name)) < Version(written) for name, written in expected["versions"].items()):
        pytest.skip("Neither library reads the files of its later versions.")
    model = unfool.load(FIXTURE / "pipeline.unfool", trust=True)
    np.testing.assert_allclose(model.predict_proba(FRAME[:6]), expected["probabilities"], rtol=1e-9)
