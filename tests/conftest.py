import os
from pathlib import Path

import pytest
from hypothesis import settings
from threadpoolctl import threadpool_limits

ROOT = Path.cwd()
os.environ["MPLBACKEND"] = "Agg"
settings.register_profile("quick", derandomize=True, max_examples=25, deadline=None, database=None)
settings.load_profile("quick")


@pytest.fixture(scope="session", autouse=True)
def one_thread():
    """Tests run side by side, one per core."""
    import sklearn.base  # noqa: F401  (loads the libraries to be limited)

    with threadpool_limits(1):
        yield


@pytest.fixture(autouse=True)
def empty_working_folder(tmp_path_factory, monkeypatch):
    """Runs look for lockboxes in the working folder, and commands write there by default."""
    monkeypatch.chdir(tmp_path_factory.mktemp("cwd"))


@pytest.fixture(scope="session")
def public_data():
    if not (folder := os.environ.get("UNFOOL_DATA")):
        pytest.skip("UNFOOL_DATA does not name the folder of public data sets")
    return ROOT / folder
