"""Sphinx's settings for `make docs`. The API and command references are written to `generated/` first."""

import inspect
import pkgutil
import shutil
from pathlib import Path

import click

import unfool
from unfool.cli import main
from unfool.features import FeatureSet
from unfool.features.catalogue import FEATURES

project = "unfool"
release = unfool.__version__
extensions = ["myst_parser", "sphinx.ext.autodoc", "sphinx.ext.napoleon"]
myst_heading_anchors = 3
default_role = "py:obj"
smartquotes_action = "D"  # dashes only: quoted values are meant to be typed
autodoc_typehints = "none"
napoleon_google_docstring = False
napoleon_use_param = False
napoleon_use_rtype = False
# In the layout of parameters, which lets several names share a description.
napoleon_custom_sections = [("Attributes", "params_style")]
toc_object_entries_show_parents = "hide"
html_theme = "furo"
html_title = f"unfool {release}"
html_show_copyright = False
html_copy_source = False
html_static_path = ["style.css"]
html_css_files = ["style.css"]

PACKAGES = ["", ".audit", ".distances", ".features", ".models", ".plots", ".signal", ".simulate"]
# Public names that no package lists, and the classes of what the public functions return.
DEEPER = [
    "evaluation.model:Model",
    "audit.learning:subject_plan",
    "audit.wording:reforms_items",
    "data.simulate.designs:simulated_study",
    "evaluation.design:Design",
    "evaluation.importance:importance",
    "evaluation.metrics:score",
    "evaluation.metrics:interval",
    "evaluation.simca.results:SimcaStudy",
    "evaluation.tables:class_table",
    "evaluation.tables:subject_table",
]
# The methods that are meant for users. The others serve the engine.
METHODS = {
    *("take", "select", "windows", "prepared", "average", "with_outcome", "of", "frames"),
    *("at", "save", "to_dict", "fold_model", "table", "membership", "classification"),
    *("fit", "predict", "predict_proba", "transform", "split"),
    *("accepts", "categories", "distances", "p_values", "reach"),
}


def entry(module, name):
    thing = getattr(pkgutil.resolve_name(module), name)
    head = f".. currentmodule:: {module}\n\n"
    if inspect.ismodule(thing):
        return ""
    if not callable(thing):
        return f"{head}.. py:data:: {name}\n\n"
    if not inspect.isclass(thing):
        return f"{head}.. autofunction:: {name}\n\n"
    # Users never build a record, so its constructor is of no use to them.
    is_built = "Parameters\n" in (thing.__doc__ or "")
    text = f"{head}.. autoclass:: {name}{'' if is_built else '()'}\n\n"
    if issubclass(thing, FeatureSet) and getattr(thing, "name", "") in FEATURES:
        text += f"   Its name in ``--features`` is ``{thing.name}``.\n\n"
    for method in sorted(METHODS):
        found = getattr(thing, method, None)
        if inspect.isroutine(found) and found.__doc__ and found.__module__.startswith("unfool"):
            text += f"   .. automethod:: {method}\n\n"
    return text


def page(title, summary, names):
    return f"{title}\n{'=' * len(title)}\n\n{summary}\n\n" + "".join(entry(*name) for name in names)


def help_texts():
    parent, text = click.Context(main, info_name="unfool", terminal_width=88), ""
    for name in main.list_commands(parent):
        context = click.Context(main.get_command(parent, name), parent, info_name=name)
        text += f"## unfool {name}\n\n```text\n{context.get_help()}\n```\n\n"
    return text


def without_dataclass_signature(app, what, name, thing, options, lines):
    """A dataclass without a docstring is given its signature as one."""
    if what == "class" and lines and lines[0].startswith(f"{thing.__name__}("):
        lines.clear()


def api_pages():
    pages = {}
    for module in (f"unfool{package}" for package in PACKAGES):
        package = pkgutil.resolve_name(module)
        names = [(module, name) for name in sorted(package.__all__, key=str.lower)]
        pages[f"{module}.rst"] = page(module, inspect.getdoc(package), names)
    names = [f"unfool.{name}".split(":") for name in DEEPER]
    summary = "``result.model`` and ``unfool.load`` give a ``Model``. Import the others by their full names."
    return pages | {"unfool_deeper.rst": page("Model and deeper modules", summary, names)}


def setup(app):
    folder = Path(app.srcdir) / "generated"
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir()
    for name, text in {"commands.txt": help_texts(), **api_pages()}.items():
        (folder / name).write_text(text, encoding="utf-8")
    app.connect("autodoc-process-docstring", without_dataclass_signature)
