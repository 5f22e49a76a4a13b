"""`help()`, completion and type checkers see every public name, and the docstrings' examples run."""

import doctest
import inspect
import pkgutil
import re
import subprocess
import sys
from importlib import import_module

import pytest
from matplotlib import pyplot

import unfool

PACKAGES = ["", ".audit", ".data.simulate", ".distances", ".features", ".models", ".plots", ".signal"]
# What the manual imports from deeper down.
DEEP = {
    "audit.learning": "subject_plan",
    "audit.wording": "reforms_items",
    "data.simulate.designs": "simulated_study",
    "evaluation.design": "Design",
    "evaluation.importance": "importance",
    "evaluation.metrics": "score interval",
    "evaluation.tables": "class_table subject_table",
}
PUBLIC = [f"unfool{package}:{name}" for package in PACKAGES for name in import_module(f"unfool{package}").__all__]
PUBLIC += [f"unfool.{module}:{name}" for module, names in DEEP.items() for name in names.split()]
CALLABLES = [name for name in PUBLIC if callable(pkgutil.resolve_name(name))]
MODULES = [found.name for found in pkgutil.walk_packages(unfool.__path__, "unfool.") if "__main__" not in found.name]


def documented(docstring, section):
    body = re.search(rf"^{section}\n-+\n(.*?)(?=^\w[\w ]*\n-+\n|\Z)", docstring, re.DOTALL | re.MULTILINE)
    lines = re.findall(r"^([*\w, ]+?)(?: :.*)?$", body[1], re.MULTILINE) if body else []
    return {name.strip("* ") for line in lines if not line.startswith(" ") for name in line.split(",")}


@pytest.mark.parametrize("name", CALLABLES)
def test_every_parameter_is_documented(name):
    thing = pkgutil.resolve_name(name)
    assert thing.__doc__ and not thing.__doc__.startswith(f"{thing.__name__}(")
    if thing is unfool.InputError:
        return
    docstring, parameters = inspect.cleandoc(thing.__doc__), set(inspect.signature(thing).parameters)
    # Users never build a record, so its docstring lists what is of use to them.
    is_record = inspect.isclass(thing) and documented(docstring, "Attributes") and "Parameters\n---" not in docstring
    assert is_record or parameters - documented(docstring, "Parameters") <= {"options"}


def test_the_examples_in_docstrings_run():
    outcomes = {name: doctest.testmod(import_module(name), extraglobs={"unfool": unfool}) for name in MODULES}
    pyplot.close("all")
    assert [name for name, outcome in outcomes.items() if outcome.failed] == []
    assert sum(outcome.attempted for outcome in outcomes.values()) > 50


def test_completion_lists_the_public_names_without_importing_them():
    code = "import sys, unfool; print(*dir(unfool), *dir(unfool.models), 'numpy' in sys.modules)"
    *names, loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stdout.split()
    assert {"evaluate", "read", "Dataset", "plots", "simulate", "PLSLDA"} <= set(names)
    assert loaded == "False"


def test_a_type_checker_sees_the_types_from_outside(tmp_path):
    api = pytest.importorskip("mypy.api")
    lines = ["import unfool", "result = unfool.evaluate(unfool.simulate.heart_study())"]
    lines += [f"reveal_type({name})" for name in ("result.score", "unfool.read('x')", "unfool.models.PLSLDA()")]
    (tmp_path / "user.py").write_text("\n".join(lines))
    report, _, status = api.run([str(tmp_path / "user.py"), "--cache-dir", str(tmp_path)])
    types = [name.rpartition(".")[2] for name in re.findall(r'Revealed type is "(.*)"', report)]
    assert (types, status) == (["float", "Dataset", "PLSLDA"], 0), report
