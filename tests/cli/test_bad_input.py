"""Exit status 2, and one message that names the file."""

import gzip
import io
import zipfile

import numpy as np
import pandas as pd
import pytest
import scipy.io
from support import run

from unfool.io import size_limits

TABLE = "subject,label,x\n" + "".join(f"S{i // 2},{'ab'[i % 2]},{i * 7 % 5}.5\n" for i in range(12))
NOISE = np.random.default_rng(0).bytes(3000)
ENDINGS = "csv csv.gz xlsx parquet npy npz mat ts arff edf bdf hea atr fit hrm jdx vhdr set fif gdf xdf acq wav spc spa"


def refused(*words):
    output = run(*words, status=2)
    assert output.startswith("Error: ")
    assert output.count("\n") == 1
    return output


@pytest.mark.parametrize("ending", ENDINGS.split())
@pytest.mark.parametrize("content", [None, b"", NOISE], ids=["missing", "empty", "binary"])
def test_unreadable_files(tmp_path, ending, content):
    path = tmp_path / f"data.{ending}"
    if content is not None:
        path.write_bytes(content)
    assert str(path) in refused("inspect", path)


@pytest.mark.parametrize(
    ("name", "save"),
    [
        ("t.csv.gz", pd.DataFrame.to_csv),
        ("t.xlsx", pd.DataFrame.to_excel),
        ("t.parquet", pd.DataFrame.to_parquet),
        ("t.npy", lambda frame, path: np.save(path, frame[["x", "x"]].to_numpy())),
    ],
)
def test_truncated_files(tmp_path, name, save):
    save(pd.read_csv(io.StringIO(TABLE)), path := tmp_path / name)
    run("inspect", path)
    path.write_bytes(path.read_bytes()[:-30])
    assert f"{path} is damaged" in refused("inspect", path)


@pytest.mark.parametrize(
    ("content", "options", "message"),
    [
        (TABLE.replace(",b,", ",a,"), [], "Every row has the label 'a'"),
        ("subject,label,x\nS,a,1.5\nS,b,2.5\n", [], "Every row is from subject 'S'"),
        (TABLE.replace("subject", "who"), [], "it could be 'who'"),
        (TABLE, ["--label", "state"], "no column 'state'"),
        (TABLE, ["--label", "subject", "--subject", "1"], "both label and subject"),
        (TABLE, ["--ignore", "x"], "no column of features"),
        (TABLE, ["--subject", "subject", "--independent"], "contradict"),
        (TABLE, ["--rate", "nan"], "--rate must be a positive number"),
        (TABLE.replace("x", "\x1b[2Jx", 1), ["--label", "z"], "no column 'z'"),
    ],
)
def test_studies_that_cannot_be_evaluated(tmp_path, content, options, message):
    (tmp_path / "t.csv").write_text(content)
    output = refused("evaluate", tmp_path / "t.csv", *options, "--out", tmp_path / "out")
    assert message in output
    assert "\x1b" not in output


@pytest.mark.parametrize("command", ["inspect", "evaluate", "simca", "segment", "audit", "compare"])
def test_a_wrong_encoding(tmp_path, command):
    (path := tmp_path / "t.csv").write_text(TABLE.replace("S1", "Zoë"), encoding="cp1252")
    output = refused(command, path, "--encoding", "utf-8", "--out", tmp_path / "out")
    assert f"{path} is not text in the encoding 'utf-8'" in output


def test_archives_that_unpack_to_something_huge(tmp_path, monkeypatch):
    monkeypatch.setattr(size_limits, "ALWAYS_UNPACKED", 2**20)
    (tmp_path / "t.csv.gz").write_bytes(gzip.compress(b"0,0\n" * 2**21))
    np.savez_compressed(tmp_path / "t.npz", X=np.zeros((2**10, 2**10)))
    pd.DataFrame({"x": np.zeros(2**22, dtype=np.int8)}).to_parquet(tmp_path / "t.parquet", row_group_size=2**22)
    pd.DataFrame([[1, 2]]).to_excel(buffer := io.BytesIO(), index=False)
    with zipfile.ZipFile(buffer) as small, zipfile.ZipFile(tmp_path / "t.xlsx", "w") as sparse:
        for name in small.namelist():
            sparse.writestr(name, small.read(name).replace(b'r="B2"', b'r="ZZ90000"'))
    for path in tmp_path.iterdir():
        assert f"{path} unpacks to over" in refused("inspect", path)


def test_a_matlab_file_that_crashes_its_parser(tmp_path):
    scipy.io.savemat(path := tmp_path / "a.mat", {"X": np.eye(3)})
    content = bytearray(whole := path.read_bytes())
    content[176] = 57  # The type of the numbers.
    path.write_bytes(content)
    assert "is damaged" in refused("inspect", path)
    path.write_bytes(whole)
    run("inspect", path)


def test_limits(tmp_path, monkeypatch):
    (path := tmp_path / "t.csv").write_text(TABLE)
    for name, value, message in [
        ("io.size_limits.MOST_COLUMNS", 2, "limit"),
        ("memory.memory", lambda: 100, "memory"),
        ("io.size_limits.MOST_BYTES", 9, "limit"),
    ]:
        with monkeypatch.context() as patch:
            patch.setattr(f"unfool.{name}", value)
            assert message in refused("inspect", path)


def test_running_out_of_memory(tmp_path, monkeypatch):
    (tmp_path / "t.csv").write_text(TABLE)
    monkeypatch.setattr("unfool.io.reading.lay_out", lambda *_: np.empty(2**58))
    assert "does not fit in memory" in refused("inspect", tmp_path / "t.csv")
