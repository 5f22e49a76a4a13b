"""What the audit and the explanations add to a run's time, on small and large simulated data."""

from harness import table, timed

import numpy as np

import unfool
from unfool.data.simulate.designs import simulated_study
from unfool.data.simulate.hearts import heart_study
from unfool.evaluation.design import Design
from unfool.evaluation.nested import Plan, final_model, nested
from unfool.evaluation.parallel.workers import Workers
from unfool.evaluation.permutation import permutation_test
from unfool.evaluation.questions import Question


def large(n_rows, n_features, n_subjects):
    rng = np.random.default_rng(0)
    subjects, labels = np.arange(n_rows) * n_subjects // n_rows, rng.integers(0, 3, n_rows)
    X = rng.standard_normal((n_rows, n_features))
    X += rng.standard_normal((n_subjects, n_features))[subjects] + 0.3 * rng.standard_normal((3, n_features))[labels]
    return unfool.Dataset(X, labels, subjects=subjects)


def bare_run(data, models="auto"):
    run = nested(data, Question.of(data, Design.of(data.labels, data.subjects)), Plan(models), Workers())
    permutation_test(run, 199), final_model(run)
    return run.result


def line(title, data, repeats, **options):
    bare, plain = timed(lambda: bare_run(data, **options), repeats)
    whole, audited = timed(lambda: unfool.evaluate(data, n_jobs=1, **options), repeats)
    assert np.array_equal(plain.probabilities, audited.probabilities)
    return title, len(data), bare, whole, f"{whole / bare - 1:.0%}"


def main():
    unfool.evaluate(simulated_study("G1", "W", 6, 3.5), permutations=9, n_jobs=1)  # Compiles.
    lines = [
        line("10 subjects, one label each", simulated_study("G1", "B", 10, 3.5), 2),
        line("20 subjects, three labels each", simulated_study("G1", "W", 20, 3.5), 1),
        line("The same, LDA alone", simulated_study("G1", "W", 20, 3.5), 3, models="lda"),
        line("Heart beats in windows", heart_study(10, repeats=2).windows(60), 1),
        line("Wide: 5,000 features", large(120, 5000, 20), 1),
        line("Large: 64 features, 200 subjects", large(200_000, 64, 200), 1),
    ]
    table(["Simulated data", "Rows", "Score, test and model, CPU s", "Whole run, CPU s", "Added"], lines)


if __name__ == "__main__":
    main()
