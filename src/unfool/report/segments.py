"""A recording's segments: the manifest, the picture and the page."""

import io
from dataclasses import dataclass
from functools import partial

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from unfool.errors import count
from unfool.features.segmentation import Segmentation
from unfool.plots.complexity import segments
from unfool.report.blocks import WIDE, Chart, Section, Table
from unfool.report.page import page

_MOST_CHANNELS = 8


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
        """The charts of the page, as one PNG."""
        charts, image = self._charts(), io.BytesIO()
        heights = [chart.height for chart in charts]
        figure = Figure(figsize=(WIDE, sum(heights)), layout="constrained")
        for chart, ax in zip(charts, figure.subplots(len(charts), height_ratios=heights), strict=True):
            chart.draw(ax)
            ax.label_outer()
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
        if len(self.channels) > _MOST_CHANNELS:
            about += f" All {len(self.channels)} channels were searched, and the first {_MOST_CHANNELS} are drawn."
        sections = [Section("The recording", [about, *self._charts()]), Section("Segments", [Table(table)])]
        return page("Where does the recording change?", self.headline, [self.resolution], sections)

    def _charts(self) -> list[Chart]:
        draw = partial(segments, self.split, times=self.times[:-1], channels=self.channels)
        lanes = Chart(draw, height=1.8 + 0.4 * min(len(self.channels), _MOST_CHANNELS))
        return [lanes, *(Chart(partial(draw, show=show), height=1.9) for show in ("intercept", "slope"))]
