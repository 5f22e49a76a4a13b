"""Which local shapes a series is made of, at every time scale."""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np
from scipy.ndimage import uniform_filter1d

from unfool.core.series.hydra import GROUP_SIZE, N_TAPS, random_kernels, random_levels, shares
from unfool.core.threads import share_rows
from unfool.data.dataset import Measurements
from unfool.data.kinds import SERIES_KINDS
from unfool.errors import InputError
from unfool.features.base import FeatureSet, Series
from unfool.features.channels import batches
from unfool.stored import stored

N_SCALES = 12
_KINDS = ("", " above a level", " above its own level")
_VIEWS = ("values", "differences")


@stored("contests")
@dataclass(frozen=True)
class Hydra:
    """Series, as `Measurements` holds signals, to the roots of the shares of samples that each kernel wins.

    There are `groups` groups of kernels for each scale and view. The widest kernels cover `span` samples, or
    with 0 each series' own length. Gaps are bridged with a line. With `levels`, each kernel also gives
    the shares of its outputs above two levels.
    """

    span: int
    groups: int
    seed: int
    levels: bool = False

    def __post_init__(self) -> None:
        if self.span < 0 or self.groups < 1 or not 0 <= self.seed < 2**32:
            raise InputError(
                f"Convolutions need span >= 0, groups >= 1 and 0 <= seed < 2^32, not {self.span}, {self.groups} "
                f"and {self.seed}."
            )
        if self.levels not in (False, True):
            raise InputError(f"The convolutions' levels are on (1) or off (0), not {self.levels!r}.")

    def __call__(self, X: np.ndarray) -> np.ndarray:
        found = np.empty((len(X), N_SCALES * len(_VIEWS) * self.groups * (1 + 2 * self.levels) * GROUP_SIZE))

        def fill(rows: np.ndarray) -> None:
            found[rows] = self._shares(X[rows])

        share_rows(fill, len(X), found.size * X[0].shape[1], None)
        return found

    def _shares(self, X: np.ndarray) -> np.ndarray:
        kernels, channels, levels = _draw(self.groups, len(X[0]), self.seed)
        found = np.empty((len(X), *kernels.shape[:3], n_kinds := 1 + 2 * self.levels, GROUP_SIZE))
        for rows, batch in batches(X):
            centred = _centred(batch)
            widest = max(1, ((self.span or batch.shape[2]) - 1) / (N_TAPS - 1))
            for scale, dilation in enumerate(np.geomspace(1, widest, N_SCALES).round().astype(int).tolist()):
                # Taps far apart would otherwise see mostly noise.
                smooth = uniform_filter1d(centred, max(1, dilation // 2), mode="nearest")
                for view, values in enumerate((smooth, np.diff(smooth))):
                    groups = kernels[scale, view], channels[scale, view], dilation, levels[scale, view]
                    found[rows, scale, view] = shares(_unit_power(values), *groups, n_kinds)
        # The root and its angle even out the variances of small and large shares, so nothing is scaled to other rows.
        np.sqrt(found, out=found)
        found[..., 1:, :] = np.arcsin(found[..., 1:, :])
        return found.reshape(len(X), -1)


@stored("convolutions")
@dataclass(frozen=True)
class Convolutions(FeatureSet):
    """How often each of many random kernels fits a series best, blind to each channel's level and size.

    The kernels compete in groups, as in Hydra (Dempster, Schmidt and Webb 2023). Of RR data it takes the normal beats.

    Parameters
    ----------
    span : int
        The samples that the widest kernels cover, or with 0 each series' own length. Give one if recordings differ in
        length but not in pace.
    groups : int
        Groups of kernels for each dilation and view. Each adds 96 features.
    seed : int
        It decides the kernels.
    levels : bool
        Whether each kernel also gives how often its output exceeds a fixed level, and one that follows the series.
        That makes three times the features.
    """

    name = "convolutions"
    kinds = ("spectra", *SERIES_KINDS)

    span: int = 0
    groups: int = 64
    seed: int = 0
    levels: bool = False

    @property
    def autoscale(self) -> bool:
        return False

    def measure(self, data: Measurements) -> np.ndarray:
        return Hydra(self.span, self.groups, self.seed, self.levels)(Series().measure(data))

    def names(self, data: Measurements) -> list[str]:
        places = np.ndindex(N_SCALES, len(_VIEWS), self.groups, 1 + 2 * self.levels, GROUP_SIZE)
        return [
            f"{_VIEWS[view]} scale {scale + 1} kernel {group + 1}{'abcd'[kernel]}{_KINDS[kind]}"
            for scale, view, group, kind, kernel in places
        ]


@lru_cache(maxsize=8)
def _draw(groups: int, n_channels: int, seed: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Kernels, (scale, view, group, kernel, tap), the channel of each (scale, view, group, tap), and their levels.

    A group's taps are shared between two channels, so it also sees how they move together.
    """
    rng = np.random.RandomState(seed)  # numpy never changes this generator, and saved models rely on that
    shape = (N_SCALES, len(_VIEWS), groups)
    kernels = random_kernels(rng, int(np.prod(shape))).reshape(*shape, GROUP_SIZE, N_TAPS)
    first = np.resize(rng.permutation(n_channels), (*shape, 1))
    second = rng.randint(n_channels, size=first.shape, dtype=np.int64)
    channels = np.where(rng.random_sample((*shape, N_TAPS)) < 0.5, first, second)
    return kernels, channels, random_levels(rng, int(np.prod(shape))).reshape(*shape, 2, GROUP_SIZE)


def _centred(batch: np.ndarray) -> np.ndarray:
    """Without gaps, and about each channel's mean. A constant or empty channel is exactly 0."""
    batch = batch.copy()
    for row, channel in np.argwhere(np.isnan(batch).any(axis=2)):
        x = batch[row, channel]
        known = np.flatnonzero(~np.isnan(x))
        x[:] = np.interp(np.arange(len(x)), known, x[known]) if len(known) else 0
    batch -= batch[..., :1].copy()
    return batch - batch.mean(axis=2, keepdims=True)


def _unit_power(values: np.ndarray) -> np.ndarray:
    power = np.einsum("rct,rct->rc", values, values)[..., None] / max(1, values.shape[2])
    return values / np.sqrt(np.where(power > 0, power, 1))
