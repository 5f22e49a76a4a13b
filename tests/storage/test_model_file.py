import io
import json
import zipfile

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import study

import unfool
from unfool import InputError
from unfool.archive import checksum
from unfool.storage import model_file


@pytest.fixture(scope="module")
def model():
    return unfool.evaluate(study(6), models="lda", permutations=0, n_jobs=1).model


@pytest.fixture
def members(model):
    with zipfile.ZipFile(io.BytesIO(model_file.dumps(model))) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


@pytest.fixture
def load(tmp_path):
    def load(members, new_checksum=False):
        if new_checksum:
            del members["sha256"]
            members["sha256"] = checksum(members)
        with zipfile.ZipFile(tmp_path / "m.unfool", "w", zipfile.ZIP_DEFLATED, compresslevel=9) as archive:
            for name, content in members.items():
                archive.writestr(name, content)
        return unfool.load(tmp_path / "m.unfool")

    return load


def npy(array):
    np.save(buffer := io.BytesIO(), array)
    return buffer.getvalue()


def test_a_model_survives_being_packed_again(model, members, load):
    again = load(members)
    np.testing.assert_array_equal(again.predict_proba(study(3, seed=1).X), model.predict_proba(study(3, seed=1).X))
    assert model_file.dumps(again) == model_file.dumps(model)


def test_a_change_to_any_member_is_refused(members, load):
    for name, content in members.items():
        with pytest.raises(InputError, match=r"m.unfool is damaged"):
            load(members | {name: npy(np.arange(3)) if name.endswith(".npy") else content + b" "})
        with pytest.raises(InputError, match=r"m.unfool is damaged"):
            load({other: members[other] for other in members if other != name})


def test_arrays_that_do_not_fit_together_are_refused_despite_a_new_checksum(members, load):
    arrays = {name: npy(np.zeros((7, 7))) for name in members if name.endswith(".npy")}
    with pytest.raises(InputError, match="changed after it was saved: "):
        load(members | arrays, new_checksum=True)


def test_newer_files_ask_for_an_upgrade(members, load):
    with pytest.raises(InputError, match=r"format 99.*Upgrade"):
        load(members | {"model.json": json.dumps({"format": 99})})
    with pytest.raises(InputError, match=r"'os.system', which this unfool does not know"):
        load(members | {"model.json": members["model.json"].replace(b'"member"', b'"os.system"')}, new_checksum=True)


def test_pickles_are_never_opened(members, load, tmp_path):
    class Marker:
        def __reduce__(self):
            return open, (str(tmp_path / "ran"), "w")

    with pytest.raises(InputError, match="damaged"):
        load(members | {"arrays/0.npy": npy(np.array([Marker()]))}, new_checksum=True)
    assert not (tmp_path / "ran").exists()


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("arrays/0.npy", npy(np.zeros(3)).replace(b"(3,), }" + b" " * 12, b"(3000000000000,), }"), "shorter than"),
        ("model.json", b'{"format": 1, "model": ' + b"[" * 10**5, "damaged"),
        ("model.json", b'{"format": 1, "model": 3}', "nothing that predicts"),
    ],
    ids=["huge shape", "deep", "no model"],
)
def test_nonsense_with_a_valid_checksum(members, load, name, content, message):
    with pytest.raises(InputError, match=message):
        load(members | {name: content}, new_checksum=True)


def test_a_file_that_unpacks_to_something_huge(members, load, monkeypatch):
    monkeypatch.setattr("unfool.io.size_limits.ALWAYS_UNPACKED", 2**20)
    with pytest.raises(InputError, match="unpacks to over 200 times"):
        load(members | {"arrays/0.npy": bytes(2**23)})


@given(st.data())
def test_a_damaged_file_is_refused_or_unharmed(model, tmp_path_factory, data):
    content = bytearray(whole := model_file.dumps(model))
    content[data.draw(st.integers(0, len(content) - 1))] ^= data.draw(st.integers(1, 255))
    (path := tmp_path_factory.mktemp("damaged") / "m.unfool").write_bytes(content)
    try:
        assert model_file.dumps(unfool.load(path)) == whole
    except InputError as error:
        assert str(path) in str(error)
