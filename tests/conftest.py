import os
from pathlib import Path

import pytest
from hypothesis import settings
from threadpoolctl import threadpool_limits

os.environ["MPLBACKEND"] = "Agg"
settings.register_profile("quick", derandomize=True, max_examples=25, deadline=None, database=None)
settings.load_profile("quick")


@pytest.fixture(scope="session", autouse=True)
def one_thread():
    """Tests run side by side, one per core."""
    import sklearn.base  # noqa: F401  (loads the libraries to be limited)

    with threadpool_limits(1):
        yield


@pytest.fixture(scope="session")
def public_data():
    if not (folder := os.environ.get("UNFOOL_DATA")):
        pytest.skip("UNFOOL_DATA does not name the folder of public data sets")
    return Path(folder)
