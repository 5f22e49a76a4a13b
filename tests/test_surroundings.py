"""Machines unlike the usual one."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import psutil
import pytest

import unfool
from unfool import memory


@pytest.mark.parametrize(("limit", "expected"), [("max\n", None), ("1000\n", 1000), (None, None)])
def test_memory_is_known_without_sysconf_and_keeps_to_a_containers_limit(tmp_path, monkeypatch, limit, expected):
    monkeypatch.delattr(os, "sysconf", raising=False)
    monkeypatch.setattr(memory, "_CONTAINER_LIMITS", [tmp_path / "limit"])
    if limit:
        (tmp_path / "limit").write_text(limit)
    assert memory.memory.__wrapped__() == (expected or psutil.virtual_memory().total)


def test_kernels_run_where_no_cache_can_be_written(tmp_path):
    """Files stand where the folders would be, which stops even an administrator."""
    install, home = tmp_path / "install", tmp_path / "home"
    shutil.copytree(Path(unfool.__file__).parent, install / "unfool", ignore=shutil.ignore_patterns("__pycache__"))
    for blocked in (home, *(package.with_name("__pycache__") for package in [*install.rglob("__init__.py")])):
        blocked.touch()
    usual = {name: value for name, value in os.environ.items() if not name.startswith(("NUMBA_", "XDG_"))}
    code = "from unfool.core.learners.neighbours import *; print(smallest(np.array([[2., 1]]), 1)[0].item())"
    done = subprocess.run(
        [sys.executable, "-c", code], env=usual | {"PYTHONPATH": str(install), "HOME": str(home)}, capture_output=True
    )
    assert (done.stdout.strip(), done.stderr) == (b"1", b"")


def test_no_kernel_asks_numba_for_a_cache_itself():
    sources = Path(unfool.__file__).parent.rglob("*.py")
    assert [path.name for path in sources if "cache=True" in path.read_text("utf-8")] == ["jit.py"]
