"""What was read, and what was done to it."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from unfool.audit.record import Record
from unfool.report.blocks import Block, Items, Section, Table
from unfool.report.verdict import extent

ORDER = 90


def sections(result: Record) -> Iterator[Section]:
    design = result.design
    classes = {
        "Class": design.classes.astype(str),
        "Subjects": design.has_class.sum(axis=0),
        "Rows": np.bincount(design.labels),
    }
    about = f"{extent(result)}, in {result.n_folds} folds" + (
        f", drawn {result.n_repeats} times." if result.n_repeats > 1 else "."
    )
    blocks: list[Block] = [about, *[Table(pd.DataFrame(classes))] * (not result.is_number), Items(result.notes)]
    yield Section("Data", blocks, "What was read, guessed, prepared or left out")
