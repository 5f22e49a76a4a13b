"""The main job, step by step: prepare, validate, permute, fit, audit, explain."""

import os
import reprlib
from dataclasses import asdict, fields
from pathlib import Path
from typing import Any

import numpy as np

from unfool.audit.asking import Asked
from unfool.audit.checks.caveats import caveats
from unfool.audit.checks.confound import confounding, level_offsets
from unfool.audit.checks.dependence import hidden_groups, subject_leakage
from unfool.audit.checks.proxies import label_proxies
from unfool.audit.checks.rejections import uneven_rejections
from unfool.audit.checks.rivals import rival_explanations
from unfool.audit.findings import in_order
from unfool.audit.ladder import climb
from unfool.audit.lockbox.protocol import open_lockbox
from unfool.audit.notes import missing_shares, run_notes
from unfool.audit.other_questions import other_questions
from unfool.audit.preparation import prepare
from unfool.audit.provenance import Origin, Provenance
from unfool.audit.three_sets import three_sets
from unfool.audit.values import leading_features
from unfool.audit.wording import tell_of_tests
from unfool.data.dataset import Dataset
from unfool.data.prepared import prepared, without_rejected
from unfool.errors import InputError, require_whole
from unfool.evaluation.importance import measure_importance
from unfool.evaluation.learning_curve import refit_with_fewer
from unfool.evaluation.levels import natural_level
from unfool.evaluation.model import score_once
from unfool.evaluation.nested import Plan, final_model, nested
from unfool.evaluation.pace import share_of_validation
from unfool.evaluation.parallel.workers import Progress, workers_for
from unfool.evaluation.permutation import permutation_test
from unfool.evaluation.signal_view import signal_view
from unfool.evaluation.views import decision_boundary, latent_views, subset_choices
from unfool.report.verdict import lockbox_lines, warning_lines
from unfool.result import Result
from unfool.storage.export import to_csv, to_json
from unfool.storage.files import locked, write_file
from unfool.storage.runs import LOCKBOX_PREDICTIONS, REPORT, RESULTS, recorded_run


def evaluate(
    data: Dataset,
    models: Any = "auto",
    features: Any = "auto",
    permutations: int = 199,
    seed: int = 0,
    n_jobs: int = -1,
    *,
    folds: Any = None,
    repeats: int | None = None,
    metric: str | None = None,
    level: str | None = None,
    outcome: str | None = None,
    new: Any = (),
    later: Any = None,
    personal: bool = False,
    adapt: bool = False,
    test: Dataset | None = None,
    confound: Any = None,
    scheduler: str | None = None,
    checkpoints: str | os.PathLike[str] | None = None,
    progress: Progress | None = None,
    origin: Origin | None = None,
) -> Result:
    """Estimate how well the labels of `data` can be predicted for new subjects, and fit the model.

    Every choice among models and features is made inside the folds. Subjects in a lockbox are left out.

    Parameters
    ----------
    data : Dataset
        Labelled rows from subjects.
    models : str, list of str or dict
        Names, or a dict from names to scikit-learn estimators or `unfool.models.Search` grids.
    features : str or list
        Names of feature sets, such as ``"hrv,summary"``.
    permutations : int
        The most for the test against chance; 0 skips it.
    seed, n_jobs : int
        The answer depends on the seed, and never on the number of threads (-1: one per core).
    folds : int, "subject" or array, optional
        A number of folds, one subject at a time, or each row's fold. By default up to 10.
    repeats : int, optional
        How often the subjects are split anew. By default up to 10 times, the smaller the study.
    metric : {"balanced", "accuracy", "auc", "r2"}, optional
        The score, and what the choice and the decision serve. By default balanced accuracy, or for a number R².
    level : {"row", "recording", "subject"}, optional
        What gets one prediction, in the score and from the model. By default rows are scored.
    outcome : {"class", "number"}, optional
        What the labels are; by default what `data` says.
    new : str, list of str or array, optional
        Columns whose levels must be new, such as the site, the session or the cage; or one's value for each row. Add
        "subject" if sessions cross subjects and both must be new. By default, groups are found in the data.
    later : str or array, optional
        A column of time, or its value for each row. Each period is predicted from earlier ones alone.
    personal : bool
        Fit a model to each subject. It needs `new` or `later`.
    adapt : bool
        Standardise each subject by their own rows, whose labels are not used.
    test : Dataset, optional
        Rows that are new in the same way, scored once by the final model.
    confound : str or array, optional
        A column, such as the site, or its value for each row. It is checked against the label, and is no feature.
    scheduler : str, optional
        The address of a Dask scheduler to run on.
    checkpoints : path, optional
        A folder from which an interrupted run resumes.
    progress : callable, optional
        Called with a stage's name, its pieces done and their total.
    origin : Origin, optional
        How the command tells where it was run.

    Returns
    -------
    Result
        Print it for the verdict, and `save` it for the report and the model.

    Examples
    --------
    >>> data = unfool.simulate.heart_study(n_subjects=6, repeats=1)
    >>> result = unfool.evaluate(data, models="lda", features="hrv", permutations=0)
    >>> result.n_subjects, result.interval[0] < result.score < result.interval[1]
    (6, True)
    """
    if not isinstance(data, Dataset) or not isinstance(test, Dataset | None):
        raise InputError(
            "evaluate takes a Dataset. Make one with unfool.read or unfool.Dataset(X, labels, subjects=...)."
        )
    if n_jobs == 0:
        raise InputError("n_jobs must be a number of workers, or -1 for one per core.")
    require_whole("permutations", permutations, 0)
    require_whole("seed", seed, 0)
    require_whole("repeats", 1 if repeats is None else repeats, 1)
    for given in filter(None, (data, test)):
        given.require_squarable()
    asked = {"models": models, "features": features, "permutations": permutations, "seed": seed}
    asked |= {"folds": folds, "repeats": repeats, "metric": metric, "level": level}
    asked |= {"outcome": outcome, "new": new if len(new) else None, "later": later, "personal": personal or None}
    asked |= {"adapt": adapt or None, "test": test, "confound": confound}
    origin, data = origin or Origin(_call(data, asked), data.source), data.with_outcome(outcome)
    per_row = {"folds": folds, "new": new, "later": later, "confound": confound}
    folds, new, later, confound = (data.aligned(values, name) for name, values in per_row.items())
    question, described = Asked.of(data, new, later, personal, adapt, folds)
    if data.needs_preparing:
        raw, source = prepared(described)
        data = described = without_rejected(raw)
        kept, n_given = source[~raw.places["rejected"]], len(source)
        folds, confound = (np.asarray(one)[kept] if np.shape(one) == (n_given,) else one for one in (folds, confound))
    with workers_for(n_jobs, progress, scheduler, checkpoints) as workers:
        study = prepare(described, origin, test, confound, question)
        folds = np.asarray(folds)[study.rows] if np.shape(folds) == (len(data),) else folds
        plan = Plan(models, features, folds, repeats, metric, level, seed, permutations)
        with workers.share(share_of_validation(study.data)):
            run = nested(study.data, study.question, plan, workers)
        with workers.share(0.5 if permutations else 0):
            permutation = permutation_test(run, permutations, repeats) if permutations else None
        model = final_model(run, level or natural_level(data), data.columns)
        tested = None if study.test is None else score_once(model, study.test, study.dropped, metric)

        # The wrong ways of scoring come only now, so that none can become the result or choose the model.
        result, X = run.result, leading_features(run)
        ladder, p_value = climb(run, X), None if permutation is None else permutation.p_value
        findings = [*study.findings, *(confounding(result, name) for name in study.confounds)]
        findings += [*level_offsets(result), *rival_explanations(run, study.clocks, p_value)]
        findings += [*label_proxies(result), *uneven_rejections(study.data), *hidden_groups(result, X)]
        findings += [*subject_leakage(result, X, ladder), *caveats(result, study.dropped, ladder)]
        return Result(
            **{field.name: getattr(result, field.name) for field in fields(result)},
            permutation=permutation,
            model=model,
            test=tested,
            dropped=study.dropped,
            missing=missing_shares(run),
            notes=run_notes(run),
            findings=in_order(findings),
            other_questions=other_questions(run, study.confounds, plan),
            ladder=ladder,
            three_sets=three_sets(run, X),
            importance=measure_importance(run),
            learning_curve=refit_with_fewer(run),
            latent=latent_views(run),
            subsets=subset_choices(run),
            boundary=decision_boundary(run, model),
            signal=signal_view(result.data),
            lockbox=study.lockbox,
            provenance=Provenance.of(data, origin, seed),
        )


def score_lockbox(data: Dataset, origin: Origin, force: bool = False, trust: bool = False) -> list[str]:
    """Score the model in `origin.out` on the locked subjects, mark its report, and return the verdict."""
    from unfool.report.stamp import stamped

    out = Path(origin.out or "")
    with locked(out):
        opening, aside, scored = open_lockbox(data, origin, force, trust)
        record = recorded_run(out) or {}
        others = [finding for finding in record["findings"] if "lockbox_tests" not in finding["evidence"]]
        record |= {"lockbox": asdict(aside), "findings": [*map(asdict, aside.findings), *others]}
        amended = tell_of_tests(record, aside)
        if scored is not None:
            write_file(out / LOCKBOX_PREDICTIONS, to_csv(scored.predictions))
        if (out / REPORT).exists():
            write_file(out / REPORT, stamped((out / REPORT).read_text("utf-8"), aside, amended).encode())
        write_file(out / RESULTS, to_json(record))
    again = [] if scored else [f"This model was tested on {opening.when[:10]}. That result stands:"]
    return [*again, *lockbox_lines(aside)[1:], *warning_lines(aside.findings)]


def _call(data: Dataset, asked: dict[str, Any]) -> str:
    brief = reprlib.Repr()
    brief.maxlist = brief.maxdict = 30
    brief.maxstring = brief.maxother = 200
    given = [f"{name}={brief.repr(value)}" for name, value in asked.items() if value is not None]
    return " ".join(f"unfool.evaluate({data!r}, {', '.join(given)})".split())
