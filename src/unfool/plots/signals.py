"""Raw signals: before and after preparation, each class's mean, and each recording's quality."""

from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection, PolyCollection

from unfool.audit.record import Record
from unfool.errors import InputError, count, listing
from unfool.evaluation.signal_view import ClassMeans, SignalView
from unfool.evaluation.stretches import Example
from unfool.plots.style import INK, MUTED, WRONG, axes, class_colours, legend, plain
from unfool.plots.variables import key
from unfool.signal.preparation import FAULTS

# The stretches share one axes: a line is 1 high, and each of its two panels 1 wide.
_PREPARED_AT, _TRACE_HEIGHT = 1.05, 0.66
_MOST_RECORDINGS = 60
_FAULT_COLOURS = ("#aab4bf", "#332288", "#e69f00", WRONG)


def signal_stretches(result: Record | SignalView, ax: Axes | None = None) -> Axes:
    """A few seconds of each class as recorded and as prepared, with the beats found and the parts rejected.

    Parameters
    ----------
    result : Result
        From `evaluate` on raw signals, or its `signal`.
    ax : Axes, optional
        Where to draw; by default a new figure.
    """
    view = _view(result)
    if not (examples := view.examples):
        raise InputError("The recordings had moved or changed, so no stretch was kept. Read and evaluate them again.")
    ax = axes(ax, (9.6, 0.5 + 0.7 * len(examples)))
    colours: dict[str | None, str] = dict(zip(view.classes, class_colours(len(view.classes)), strict=True))
    beats: list[tuple[float, float]] = []
    shades, rows = [], []
    for line, one in enumerate(examples):
        # Classes share a scale, so that their amplitudes can be compared.
        alike = [o for o in examples if (o.channel.sort, o.label is None) == (one.channel.sort, one.label is None)]
        span, colour = one.prepared[0, [0, -1]], colours.get(one.label, INK)
        where = f"{plain(one.recording, 34)}, {plain(one.channel.name, 14)}, {span[0]:.0f} to {span[1]:.0f} s"
        ax.text(0, 0.39 - line, where, color=MUTED, size=7.5)
        for left, side in ((0, "raw"), (_PREPARED_AT, "prepared")):
            (times, values), ends = getattr(one, side), (left, left + 1)
            height = max(np.ptp(_limits(getattr(other, side)[1])) for other in alike)
            y = _TRACE_HEIGHT * (values - _limits(values).mean()) / (height or 1) - line
            ax.plot(np.interp(times, span, ends), y, color=colour, linewidth=0.7)
            ax.text(left + 1, 0.39 - line, _amount(height, one), color=MUTED, size=7.5, ha="right")
            for start, end in np.interp(one.rejected, span, ends):
                shades.append([(start, -0.35 - line), (start, 0.35 - line), (end, 0.35 - line), (end, -0.35 - line)])
        beats += zip(np.interp(one.beats, span, ends), np.interp(one.beats, times, y), strict=True)
        if one.row and np.ptp(one.row) < 0.9 * np.ptp(span):
            rows.append([(x, -0.4 - line) for x in np.interp(one.row, span, ends)])
    if beats:
        ax.plot(*np.transpose(beats), "o", color=INK, markersize=3, markeredgewidth=0, label="beat")
    if shades:
        ax.add_collection(PolyCollection(shades, facecolors=WRONG, alpha=0.18, linewidths=0, label="rejected"))
    if rows:
        ax.add_collection(LineCollection(rows, colors=MUTED, linewidths=2, label="one row"))
    for left, title in ((0, "As recorded"), (_PREPARED_AT, "Prepared")):
        ax.text(left, 0.7, title, color=INK, weight="bold")
    ax.set(xlim=(-0.01, _PREPARED_AT + 1.01), ylim=(0.5 - len(examples), 0.65), xticks=[])
    names = ["artefact" if one.label is None else plain(one.label, 16) for one in examples]
    ax.set_yticks(-np.arange(len(examples)), names)
    ax.tick_params(length=0)
    ax.spines[:].set_visible(False)
    if beats or shades or rows:
        legend(ax, loc="lower right", bbox_to_anchor=(1, 1), borderaxespad=0, borderpad=0, handlelength=1.2)
    return ax


def mean_spectrum(result: Record | SignalView, ax: Axes | None = None, sort: str | None = None) -> Axes:
    """Each class's power spectrum after preparation, averaged in dB over rows and channels.

    Parameters
    ----------
    result : Result
        From `evaluate` on raw signals, or its `signal`.
    ax : Axes, optional
        Where to draw; by default a new figure.
    sort : str, optional
        The sort of channel, such as "eeg" or "ppg"; by default the first.
    """
    view = _view(result)
    return _class_means(view.classes, _of_sort(view.spectra, sort, "spectrum"), ax, "Hz", "dB")


def evoked_wave(result: Record | SignalView, ax: Axes | None = None, sort: str | None = None) -> Axes:
    """Each class's mean epoch, in the channel where the classes differ most.

    Parameters
    ----------
    result : Result
        From `evaluate` on epochs, or its `signal`.
    ax : Axes, optional
        Where to draw; by default a new figure.
    sort : str, optional
        The sort of channel, such as "eeg" or "ppg"; by default the first.
    """
    view = _view(result)
    means = _of_sort(view.evoked, sort, "evoked wave")
    return _class_means(view.classes, means, ax, "Seconds from the event", means.channels[0].unit)


def recording_quality(result: Record | SignalView, ax: Axes | None = None) -> Axes:
    """Each fault's share of a recording's signal, and the share of its rows that was rejected, worst first.

    Parameters
    ----------
    result : Result
        From `evaluate` on raw signals, or its `signal`.
    ax : Axes, optional
        Where to draw; by default a new figure.
    """
    every = _view(result).quality
    ax, quality = axes(ax), every[:_MOST_RECORDINGS]
    places, below = np.arange(1, len(quality) + 1), np.zeros(len(quality))
    for fault, colour in zip(FAULTS, _FAULT_COLOURS, strict=True):
        if (percent := 100 * quality[fault].to_numpy()).any():
            edges = np.append(0, places) + 0.5
            ax.stairs(below + percent, edges, baseline=below, fill=True, color=colour, linewidth=0, label=fault)
            below = below + percent
    rejected = 100 * (quality["rejected"] / quality["rows"]).to_numpy()
    if rejected.any():
        ax.plot(places[rejected > 0], rejected[rejected > 0], "o", color=INK, markersize=3, label="rows rejected")
    which = f"The worst {len(quality)} of {len(every):,}" if len(quality) < len(every) else "Recordings, worst first"
    ax.set(xlim=(0.4, len(quality) + 0.6), xlabel=which, ylabel="Percent")
    ax.set_ylim(0, 1.08 * max(below.max(), rejected.max()) or 1)
    ax.locator_params(nbins=4)
    ax.locator_params("x", integer=True)
    key(ax, len(ax.get_legend_handles_labels()[0]))
    return ax


def _view(result: Record | SignalView) -> SignalView:
    if (view := result if isinstance(result, SignalView) else result.signal) is None:
        raise InputError("This plot needs signals that unfool prepared. Read them with a --kind such as eeg or ecg.")
    return view


def _of_sort(means: dict[str, ClassMeans], sort: str | None, what: str) -> ClassMeans:
    if not means:
        raise InputError(f"This result has no mean {what}. Epochs have an evoked wave, and other rows a spectrum.")
    if sort is not None and sort not in means:
        raise InputError(f"There is no mean {what} of the sort {sort!r}. Give one of {listing(means)}.")
    return means[sort or next(iter(means))]


def _class_means(classes: Sequence[str], means: ClassMeans, ax: Axes | None, xlabel: str, unit: str) -> Axes:
    ax, channels = axes(ax), means.channels
    for name, colour, values in zip(classes, class_colours(len(classes)), means.values, strict=True):
        ax.plot(means.axis, values, color=colour, linewidth=1.1, label=plain(name, 16))
    what = plain(channels[0].name, 16) if len(channels) == 1 else count(len(channels), "channel")
    ax.set(xlabel=xlabel, ylabel=f"{what} ({plain(unit, 8)})" if unit else what, xmargin=0)
    ax.locator_params(nbins=5)
    key(ax, len(classes))
    return ax


def _limits(values: np.ndarray) -> np.ndarray:
    known = values[~np.isnan(values)]
    return np.array([known.min(), known.max()]) if len(known) else np.zeros(2)


def _amount(height: float, example: Example) -> str:
    return f"↕ {float(f'{height:.2g}'):g} {plain(example.channel.unit, 8)}".strip() if height else ""
