"""The layouts and the types of NumPy and MATLAB files."""

from pathlib import Path

import h5py
import numpy as np
import pytest
import scipy.io
import scipy.sparse

import unfool
from unfool import InputError
from unfool.io import read_measurements

X = np.random.default_rng(0).normal(size=(8, 3, 50))
ROLES = {"y": np.arange(8) % 2, "subjects": np.arange(8) // 2}


def version_7_3(path, variables):
    """HDF5 behind MATLAB's header, with the axes reversed. A list is a cell array."""

    def put(group, name, value):
        if isinstance(value, dict):
            made, sort = group.create_group(name), "struct"
            for key, one in value.items():
                put(made, key, one)
        elif isinstance(value, list):
            cells = [[put(group.file.require_group("#refs#"), f"{name}{i}", one).ref] for i, one in enumerate(value)]
            made, sort = group.create_dataset(name, data=cells, dtype=h5py.ref_dtype), "cell"
        else:
            sort = "char" if isinstance(value, str) else "double"
            value = np.array(list(map(ord, value)), "u2") if sort == "char" else value
            made = group.create_dataset(name, data=np.atleast_2d(value).T)
        made.attrs["MATLAB_class"] = np.bytes_(sort)
        return made

    with h5py.File(path, "w", userblock_size=512) as file:
        for name, value in variables.items():
            put(file, name, value)
    with path.open("r+b") as file:
        file.write(b"MATLAB 7.3 MAT-file".ljust(124) + b"\0\2IM")


@pytest.mark.parametrize("save", [scipy.io.savemat, version_7_3])
@pytest.mark.parametrize("axes", [(0, 1, 2), (1, 2, 0), (2, 1, 0), (1, 0, 2)])
def test_trials_along_any_axis(tmp_path, save, axes):
    save(path := tmp_path / "a.mat", {"study": {"X": X.transpose(axes), "fs": 25.0, **ROLES}})
    data = unfool.read(path)
    np.testing.assert_array_equal(data.X, X)
    assert (list(data.labels), list(data.subjects), data.rate) == (list("01" * 4), list("00112233"), 25)


def test_spectra_in_columns_with_their_wavelengths(tmp_path):
    scipy.io.savemat(path := tmp_path / "a.mat", {"X": X[:, 0].T, "wavelengths": 900 + 2 * np.arange(50), **ROLES})
    data = unfool.read(path)
    np.testing.assert_array_equal(data.X, X[:, 0])
    assert (data.kind, data.columns[-1]) == ("spectra", "998")


@pytest.mark.parametrize("rows", [X, X[:, :, 0]])
def test_new_data_without_labels_lie_as_the_training_data_did(tmp_path, rows):
    scipy.io.savemat(tmp_path / "a.mat", {"X": np.moveaxis(rows, 0, -1), **ROLES})
    scipy.io.savemat(tmp_path / "b.mat", {"X": np.moveaxis(rows[:5], 0, -1)})
    data = unfool.read(tmp_path / "a.mat")
    np.testing.assert_array_equal(
        read_measurements(tmp_path / "b.mat", kind=data.kind, columns=data.columns).X, rows[:5]
    )


def test_struct_arrays_and_cells(tmp_path):
    fields = {"data": list(X), "label": ["rest", "go"] * 4, "subject": [f"P{i // 2}" for i in range(8)]}
    trials = np.array(list(zip(*fields.values(), strict=True)), [(name, object) for name in fields])
    scipy.io.savemat(tmp_path / "a.mat", {"trials": trials})
    version_7_3(tmp_path / "b.mat", fields)
    for name in ("a.mat", "b.mat"):
        data = unfool.read(tmp_path / name)
        np.testing.assert_array_equal(data.X, X)
        assert (list(data.labels), list(data.subjects)) == (fields["label"], fields["subject"])


def test_the_names_of_channels_are_no_labels(tmp_path):
    scipy.io.savemat(path := tmp_path / "a.mat", {"data": X[0].T, "labels": ["Fz", "Cz", "POz"], "fs": 25})
    data = read_measurements(path)
    np.testing.assert_array_equal(data.X, X[:1])
    assert data.columns == ("Fz", "Cz", "POz")


def test_sparse_and_structured_arrays(tmp_path):
    scipy.io.savemat(tmp_path / "a.mat", {"X": scipy.sparse.csc_array(X[:, :, 0]), **ROLES})
    np.save(tmp_path / "a.npy", np.array(list(zip(X[:, :, 0], *ROLES.values(), strict=True)), "3>f8,i4,i4"))
    np.testing.assert_array_equal(unfool.read(tmp_path / "a.mat").X, X[:, :, 0])
    np.testing.assert_array_equal(unfool.read(tmp_path / "a.npy", label="f1", subject="f2").X, X[:, :, 0])


def test_objects_are_named_and_in_the_way_only_if_needed(tmp_path):
    np.savez(tmp_path / "a.npz", X=X, settings={"gain": 2}, **ROLES)
    assert "These are objects, and were not read: 'settings'." in unfool.read(tmp_path / "a.npz").notes
    np.savez(tmp_path / "a.npz", X=X, y=ROLES["y"].astype(object))
    with pytest.raises(InputError, match=r"'y' is an array of Python objects.*astype"):
        unfool.read(tmp_path / "a.npz")
    version_7_3(tmp_path / "a.mat", {"X": X, "y": np.array([0xDD000000, 2, 1, 1, 1, 1, 1, 1], "u4")})
    with pytest.raises(InputError, match=r"'y' is a MATLAB table, string or other object.*cellstr"):
        unfool.read(tmp_path / "a.mat")


def test_version_7_3_as_matlab_wrote_it():
    if not (path := Path(scipy.io.__file__).parent / "matlab/tests/data/testhdf5_7.4_GLNX86.mat").is_file():
        pytest.skip("SciPy was installed without its test files")
    np.testing.assert_allclose(read_measurements(path, kind="signal").X, [[np.pi / 4 * np.arange(9)]])
