"""A model file that was changed, and given a new checksum, is refused or predicts. It does nothing else."""

import io
import json
import random
import warnings
import zipfile
from contextlib import suppress
from functools import cache
from pathlib import Path

import numpy as np
import pytest

from unfool import InputError, archive
from unfool.io import read_measurements
from unfool.storage.soundness import RULES, _records, require_sound

FIXTURES = Path(__file__).parent.parent / "fixtures"
CASES = {
    path.parent / f"{name}.unfool": case
    for path in sorted(FIXTURES.glob("*/predictions.json"))
    for name, case in json.loads(path.read_text()).items()
}
VALUES = [
    None,
    "x",
    [],
    [1, "x"],
    -1,
    0,
    1,
    7,
    0.5,
    1e-9,
    10**5,
    10**9,
    10**30,
    1e300,
    {"float": "nan"},
    {"float": "inf"},
]
ARRAYS = {
    "shorter": lambda a: a[:-1],
    "narrower": lambda a: a[..., :-1],
    "longer": lambda a: np.concatenate([a, a]),
    "one": lambda a: a[..., :1],
    "empty": lambda a: a[:0],
    "deeper": lambda a: a[None],
    "flat": lambda a: a.ravel(),
    "fortran": np.asfortranarray,
    "zero": np.zeros_like,
    "swapped": lambda a: a.astype(a.dtype.newbyteorder()),
    **{kind: lambda a, kind=kind: a.astype(kind) for kind in ("f2", "f8", "i1", "u8", "c16", "?", "U3")},
    **{f"last {x}": lambda a, x=x: last(a, x) for x in (-(10**9), -1, 0, 50, 10**9, 1e308, np.nan, np.inf)},
}


def last(array, value):
    array = array.copy()
    array.flat[-1] = value
    return array


def load(path):
    require_sound(model := archive.load("model", path), path)
    return model


@cache
def members_of(path):
    with zipfile.ZipFile(path) as file:
        return {name: file.read(name) for name in file.namelist() if name != "sha256"}


def places(node, where=("model",), part=""):
    """The keys that lead to each value, the type and the field that hold it, and the value."""
    yield where, part, node
    if isinstance(node, dict) and "fields" in node:
        for key, value in node["fields"].items():
            yield from places(value, (*where, "fields", key), f"{node['type']}.{key}")
    elif isinstance(node, list | dict) and "array" not in node and "float" not in node:
        for key, value in enumerate(node) if isinstance(node, list) else node.items():
            yield from places(value, (*where, key), f"{part}[]")


@cache
def changes():
    """Each change of each field of each type, in the first file that has it."""
    found = {}
    for path in sorted(CASES, key=lambda path: path.stat().st_size):
        for where, part, node in places(json.loads(members_of(path)["model.json"])["model"]):
            is_array = isinstance(node, dict) and "array" in node
            others = [None, *ARRAYS] if is_array else [*VALUES, {"type": "raw", "fields": {}}]
            for change in [*others, node[:-1], node + node] if isinstance(node, list) else others:
                found.setdefault((part, type(node), is_array, repr(change)[:30]), (part, path, where, change))
    return list(found.values())


def forged(path, where, change):
    members = dict(members_of(path))
    holder = header = json.loads(members["model.json"])
    for key in where[:-1]:
        holder = holder[key]
    if isinstance(change, str) and change in ARRAYS:
        name = f"arrays/{holder[where[-1]]['array']}.npy"
        with suppress(ValueError, OverflowError):
            changed = ARRAYS[change](np.load(io.BytesIO(members[name])))
            np.save(buffer := io.BytesIO(), changed)
            members[name] = buffer.getvalue()
    else:
        holder[where[-1]] = change
    members["model.json"] = json.dumps(header).encode()
    with zipfile.ZipFile("forged.unfool", "w") as file:
        for name, content in (members | {"sha256": archive.checksum(members)}).items():
            file.writestr(name, content)
    return Path("forged.unfool")


def predict(path, where, change):
    with warnings.catch_warnings(action="ignore"), suppress(InputError):
        model, X = load(forged(path, where, change)), [np.array(row) for row in CASES[path]["X"]]
        if CASES[path].get("from_file"):
            np.save("recording.npy", X[0])
            X = read_measurements("recording.npy", preparation=model.preparation, rate=model.rate)
        model.table(X)


@pytest.mark.parametrize("path", CASES, ids=lambda path: f"{path.parent.name}/{path.stem}")
def test_stored_models_are_sound(path):
    load(path)


def test_a_changed_file_is_refused_or_predicts():
    for _, path, where, change in random.Random(0).sample(changes(), 200):
        predict(path, where, change)


@pytest.mark.parametrize(
    ("part", "change"),
    [
        ("forest.child", "zero"),  # a circle
        ("forest.n_trees", 10**9),
        ("neighbours.labels", "last 1000000000"),
        ("neighbours.votes", "shorter"),
        ("neighbours.k", 0),
        ("minirocket.dilations", "last 1000000000"),
        ("minirocket.spread", "longer"),
        ("linear.coef", "narrower"),
        ("model.columns", 7),
    ],
)
def test_what_would_crash_is_refused_on_loading(part, change):
    path, where = next(found[1:3] for found in changes() if found[0] == part)
    with pytest.raises(InputError, match=r"forged.unfool is damaged"):
        load(forged(path, where, change))


def test_every_type_that_holds_whole_numbers_has_a_rule():
    """They index and they size. Those below check their own, or reach only NumPy and size nothing."""
    harmless = {"dtw", "erp", "complexity", "quantiles", "summary", "bands", "svm", "columns", "naive-bayes"}
    harmless |= {"polynomial", "centred", "snv", "msc", "emsc", "detrend", "savgol", "norm", "range", "asls", "airpls"}
    harmless |= {"despike", "chain", "channel"}
    whole = {
        name
        for path in CASES
        for name, record in _records(load(path))
        for value in vars(record).values()
        if type(value) is int or (isinstance(value, np.ndarray) and value.dtype.kind in "iu")
    }
    assert whole - harmless <= set(RULES)
