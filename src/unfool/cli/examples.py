"""What demos share: writing a study as a user would have it, and running a command as they would."""

import shlex
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

import click
import pandas as pd

from unfool.cli.console import say
from unfool.data.dataset import Dataset
from unfool.errors import InputError
from unfool.storage.export import to_csv
from unfool.storage.files import locked


def write_study(folder: Path, study: Dataset, texts: Sequence[str], suffix: str) -> Path:
    """Write each recording's text and a manifest, and return the manifest's path."""
    seen: Counter[str] = Counter()
    names = []
    for subject, label in zip(study.subjects, study.labels, strict=True):
        seen[stem := f"{subject}/{label}"] += 1
        names.append(f"{stem}_{seen[stem]}{suffix}")
    manifest = pd.DataFrame({"file": names, "subject": study.subjects, "label": study.labels})
    write_examples(folder, dict(zip(names, map(str.encode, texts), strict=True)) | {"manifest.csv": to_csv(manifest)})
    return folder / "manifest.csv"


def write_examples(folder: Path, files: dict[str, bytes]) -> None:
    """Newcomers edit these files, so one that has changed is never overwritten."""
    for name, content in files.items():
        if (folder / name).exists() and (folder / name).read_bytes() != content:
            raise InputError(f"{folder / name} differs from the demo's, and would be lost. Choose another --out.")
    with locked(folder.parent):
        for name, content in files.items():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            (folder / name).write_bytes(content)


def run_command(*words: object) -> None:
    """Show a command line, then run it."""
    name, *arguments = map(str, words)
    say(["", f"$ unfool {shlex.join([name, *arguments])}"])
    root = click.get_current_context().find_root()
    command = root.command.get_command(root, name)  # type: ignore[attr-defined]
    with command.make_context(name, arguments, parent=root) as context:
        command.invoke(context)
