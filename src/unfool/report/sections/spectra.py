"""The spectra, and where along them the latent models find the classes."""

from collections.abc import Iterator
from functools import partial

from unfool.audit.record import Record
from unfool.data.labels import in_ranges
from unfool.plots.spectra import coefficients, vip
from unfool.plots.traces import traces
from unfool.report.blocks import HALF, Block, Chart, Section

ORDER = 65


def sections(result: Record) -> Iterator[Section]:
    views, is_spectra = result.latent, result.data.kind == "spectra"
    if not is_spectra and "pls-da" not in views and not (result.is_number and views):
        return
    shown = result.data.changed(labels=in_ranges(result.data.labels)) if result.is_number else result.data
    blocks: list[Block] = [Chart(partial(traces, shown), "Some rows of each label, as read.")] * is_spectra
    if views:
        sign = "a higher value" if result.is_number else "that class"
        blocks.append(
            "Each latent model on its best features, fitted to all subjects. A VIP above 1 marks a variable with more "
            f"than its share in the components; a positive coefficient speaks for {sign}. Neighbouring variables "
            "stand in for each other, so read regions rather than single points."
        )
    for name, view in views.items():
        blocks.append(Chart(partial(vip, result, model=name), f"VIP of {view.weights.title}", HALF, 3))
        blocks.append(Chart(partial(coefficients, result, model=name), "Its coefficients", HALF, 3))
    if is_spectra:
        yield Section(
            "Along the spectrum", blocks, "The spectra" + ", and each latent model's VIP and coefficients" * bool(views)
        )
    else:
        yield Section("VIP and coefficients", blocks, "The variables that the latent models use")
