"""An evaluation together with its audit."""

from dataclasses import asdict, dataclass, fields
from typing import Any

import numpy as np
import pandas as pd

from unfool.audit.checks.caveats import limits
from unfool.audit.checks.confound import confounding, with_confound
from unfool.audit.checks.dependence import hidden_groups, subject_leakage
from unfool.audit.checks.duplicates import keep_copies_together, without_copies_of
from unfool.audit.checks.proxies import label_proxies, row_counters, without_columns
from unfool.audit.findings import Finding, in_order
from unfool.audit.ladder import climb
from unfool.audit.lockbox.fingerprint import study_fingerprint
from unfool.audit.lockbox.protocol import SetAside, set_aside, summary
from unfool.audit.provenance import Origin, Provenance, fingerprint, versions
from unfool.audit.three_sets import three_sets
from unfool.data.dataset import Dataset
from unfool.errors import InputError, listing
from unfool.evaluation.folds import kept_folds
from unfool.evaluation.parallel.workers import Workers
from unfool.evaluation.results import Evaluation
from unfool.evaluation.run import run


@dataclass(frozen=True, eq=False, repr=False)
class Audited(Evaluation):
    findings: tuple[Finding, ...]  # warnings first
    ladder: pd.DataFrame
    three_sets: pd.DataFrame | None
    lockbox: SetAside | None
    provenance: Provenance

    @property
    def findings_table(self) -> pd.DataFrame:
        return pd.DataFrame(map(asdict, self.findings), columns=[field.name for field in fields(Finding)])


def run_audited(
    data: Dataset,
    *,
    origin: Origin,
    workers: Workers,
    confound: Any = None,
    folds: Any = None,
    test: Dataset | None = None,
    **options: Any,
) -> Audited:
    """Keep from the evaluation what it must not see, run it, and only then score the wrong ways."""
    whole = data
    if confound is not None:
        data, confound = with_confound(data, confound)
    data = _without_counters(data)

    mask, boxes = set_aside(whole, origin)
    aside = summary(whole, mask, boxes) if boxes else None
    if boxes:
        data, folds = _only(_unlocked(mask), data, folds)
    together, originals, findings = keep_copies_together(data)
    if originals is not None:
        data, folds = _only(originals, data, folds)
    if test is not None:
        test, copied = _fair_test(test, whole, data, origin)
        findings += copied

    result = run(data, folds=folds, test=test, together=together, workers=workers, **options)

    ladder = climb(result, workers)
    findings += [*label_proxies(result), *hidden_groups(result), *subject_leakage(result, ladder)]
    findings += [*limits(result, ladder), *(aside.findings if aside else ())]
    if confound is not None:
        findings.append(confounding(result, confound))
    asked = (result.seed, origin.command, dict(origin.reading))
    return Audited(
        **parts(result),
        findings=in_order(findings),
        ladder=ladder,
        three_sets=three_sets(result, workers),
        lockbox=aside,
        provenance=Provenance(fingerprint(whole), versions(), *asked, study_fingerprint(whole, origin.data)),
    )


def parts(record: Any) -> dict[str, Any]:
    """A record's fields, to build a fuller record from."""
    return {field.name: getattr(record, field.name) for field in fields(record)}


def _without_counters(data: Dataset) -> Dataset:
    if not (counters := row_counters(data)):
        return data
    note = f"The column {listing(counters)} counts the rows, and is not a feature."
    return without_columns(data, counters).changed(notes=(*data.notes, note))


def _only(keep: np.ndarray, data: Dataset, folds: Any) -> tuple[Dataset, Any]:
    return data.take(keep), kept_folds(folds, keep)


def _unlocked(mask: np.ndarray) -> np.ndarray:
    if mask.all():
        raise InputError("Every subject in these data is in a lockbox. Only `unfool test` may score them.")
    return ~mask


def _fair_test(test: Dataset, whole: Dataset, data: Dataset, origin: Origin) -> tuple[Dataset, list[Finding]]:
    """The test data, read like `data`, without locked subjects and without copies of training rows."""
    if set_aside(test, origin)[0].any():
        raise InputError("The test data hold subjects that are in a lockbox. Only `unfool test` may score them.")
    if test.columns == whole.columns:
        test = without_columns(test, sorted(set(whole.columns) - set(data.columns)))
    if data.window is not None and test.window is None and test.kind == data.kind:
        test = test.windows(data.window)
    return without_copies_of(data, test)
