"""The files of an output folder, and what its runs recorded."""

import json
from contextlib import suppress
from pathlib import Path
from typing import Any

from unfool.storage.files import earlier_runs

MODEL, REPORT, RESULTS = "model.unfool", "report.html", "results.json"
PREDICTIONS, TEST_PREDICTIONS = "predictions.csv", "test_predictions.csv"
LOCKBOX_PREDICTIONS = "lockbox_predictions.csv"
RECORD = "record.unfool"
FILES = (MODEL, RECORD, REPORT, RESULTS, PREDICTIONS, TEST_PREDICTIONS, LOCKBOX_PREDICTIONS)


def recorded_run(folder: Path) -> dict[str, Any] | None:
    """The `results.json` of an evaluation. None if there is none, or if something else wrote it."""
    with suppress(OSError, ValueError):
        record = json.loads((folder / RESULTS).read_bytes())
        if isinstance(record, dict) and record.keys() >= {"unfool", "provenance"}:
            return record
    return None


def recorded_runs(folder: Path) -> list[dict[str, Any]]:
    """Every evaluation that was saved to `folder`, oldest first."""
    return [record for run in (*earlier_runs(folder), folder) if (record := recorded_run(run))]
