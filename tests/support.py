"""What many tests share: reference values, small simulated studies, and running the command."""

import importlib
import json
import os
import sys
from pathlib import Path
from unittest.mock import patch

import numpy as np
from click.testing import CliRunner

import unfool
from unfool.cli import main
from unfool.evaluation.design import Design
from unfool.evaluation.nested import Plan, nested
from unfool.evaluation.parallel.workers import Workers
from unfool.evaluation.questions import Question

REFERENCE = Path(__file__).parent / "reference"


def reference(name):
    return json.loads((REFERENCE / f"{name}.json").read_text())


def benchmark(name):
    """A module of benchmarks/. Their harness sets the number of threads in the environment."""
    with patch.dict(os.environ), patch.object(sys, "path", [str(Path(__file__).parents[1] / "benchmarks"), *sys.path]):
        return importlib.import_module(name)


def assert_close(ours, theirs, tolerance):
    """The largest difference, relative to the largest reference value."""
    ours, theirs = np.asarray(ours), np.asarray(theirs)
    assert ours.shape == theirs.shape
    assert np.abs(ours - theirs).max() <= tolerance * np.abs(theirs).max()


def study(n_subjects=10, n_classes=3, rows=4, n_features=6, effect=1.0, one_label=False, uneven=False, seed=0):
    """A simulated table with subject effects. Subjects have every class, or with `one_label` only one."""
    rng = np.random.default_rng(seed)
    centres = effect * rng.standard_normal((n_classes, n_features))
    X, labels, subjects = [], [], []
    for subject in range(n_subjects):
        offset = rng.standard_normal(n_features)
        for label in [subject % n_classes] if one_label else range(n_classes):
            n = rng.integers(1, 2 * rows) if uneven else rows
            X.append(centres[label] + offset + rng.standard_normal((n, n_features)))
            labels += [f"class {label}"] * n
            subjects += [f"S{subject:02d}"] * n
    return unfool.Dataset(np.vstack(X), labels, subjects=subjects)


def validated(data, models, **plan):
    """The nested score of one split, without the audit and the explanations, for tests that need many."""
    question = Question.of(data, Design.of_data(data))
    return nested(data, question, Plan(models, **{"repeats": 1} | plan), Workers()).result


def run(*words, status=0):
    """Run the command, check its exit status, and return all that it printed."""
    outcome = CliRunner().invoke(main, [str(word) for word in words], catch_exceptions=False)
    assert outcome.exit_code == status, outcome.output
    return outcome.output
