"""The spectra, and where along them the latent models find the classes."""

from collections.abc import Iterator
from functools import partial

from unfool.evaluation.latent_view import best_latent_entries
from unfool.evaluation.latent_weights import latent_weights
from unfool.evaluation.results import Evaluation
from unfool.plots.overview import traces
from unfool.plots.spectra import coefficients, vip
from unfool.report.blocks import HALF, Block, Chart, Section

ORDER = 65


def sections(result: Evaluation) -> Iterator[Section]:
    specs, is_spectra = best_latent_entries(result), result.data.kind == "spectra"
    if not is_spectra and "pls-da" not in specs:
        return
    blocks: list[Block] = [Chart(partial(traces, result.data), "Some rows of each class, as read.")] * is_spectra
    if specs:
        blocks.append(
            "Each latent model on its best features, fitted to all subjects. A VIP above 1 marks a variable with more "
            "than its share in the components; a positive coefficient speaks for that class. Neighbouring variables "
            "stand in for each other, so read regions rather than single points."
        )
    for number in specs.values():
        weights = latent_weights(result, number)
        blocks.append(Chart(partial(vip, weights), f"VIP of {weights.title}", HALF, 3))
        blocks.append(Chart(partial(coefficients, weights), "Its coefficients", HALF, 3))
    yield Section("Along the spectrum" if is_spectra else "VIP and coefficients", blocks)
