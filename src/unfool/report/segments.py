"""A recording's segments: the manifest, the picture and the page."""

import io
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from unfool.errors import count
from unfool.features.segmentation import Segmentation
from unfool.plots.complexity import MOST_CHANNELS, segments
from unfool.report.blocks import WIDE, Chart, Section, Table
from unfool.report.page import page


@dataclass(frozen=True, eq=False)
class SegmentedRecording:
    name: str
    split: Segmentation
    times: np.ndarray  # (sample + 1,): when each sample starts and the last one ends, in seconds
    channels: tuple[str, ...]

    @property
    def table(self) -> pd.DataFrame:
        """A line a segment, under a label that only numbers it."""
        start, end = self.times[self.split.bounds].T.round(10)
        return pd.DataFrame({"label": [f"segment_{i + 1}" for i in range(len(start))], "start_s": start, "end_s": end})

    @property
    def headline(self) -> str:
        n = len(self.split.change_points)
        if not n:
            return f"No change of complexity was found in {self.name}."
        return f"{self.name} changes complexity {'once' if n == 1 else f'{n} times'}, giving {n + 1} segments."

    @property
    def resolution(self) -> str:
        seconds = self.split.window * np.median(np.diff(self.times))
        return (
            f"Complexity was measured in windows of {seconds:.4g} s ({count(self.split.window, 'sample')}). A boundary "
            "is good to about one window, and a segment under three windows goes unseen."
        )

    def picture(self) -> bytes:
        """The page's chart, as a PNG."""
        figure, image = Figure(figsize=(WIDE, sum(self._heights)), layout="constrained"), io.BytesIO()
        self._draw(figure.add_subplot())
        figure.savefig(image, format="png", dpi=130)
        return image.getvalue()

    def page(self) -> str:
        table, fit = self.table, self.split.fit
        for name, values in (("intercept", fit.intercept), ("slope", fit.slope)):
            means = zip(self.channels[:4], self.split.means(values), strict=False)
            table = table.assign(**{f"{channel} {name}": mean for channel, mean in means})
        about = (
            "Red lines mark the changes. Below the recording are the two complexity coefficients of each window, "
            "and their mean in each segment. A lower slope means a smoother signal."
        )
        if len(self.channels) > MOST_CHANNELS:
            about += f" All {len(self.channels)} channels were searched, and the first {MOST_CHANNELS} are drawn."
        sections = [
            Section("The recording", [about, Chart(self._draw, height=sum(self._heights))]),
            Section("Segments", [Table(table)]),
        ]
        return page("Where does the recording change?", self.headline, [self.resolution], sections)

    @property
    def _heights(self) -> list[float]:
        return [1.5 + 0.4 * min(len(self.channels), MOST_CHANNELS), 1.6, 1.6]

    def _draw(self, whole: Any) -> None:
        """Three panels on one time axis, in place of the axes `whole`."""
        panels = whole.figure.subplots(3, sharex=True, height_ratios=self._heights)
        whole.remove()
        for ax, show in zip(panels, ("signal", "intercept", "slope"), strict=True):
            segments(self.split, ax, show, self.times[:-1], self.channels).label_outer()
