"""One HTML file that needs no network and runs no script."""

from collections.abc import Sequence

from jinja2 import Environment, PackageLoader, StrictUndefined

from unfool.audit.conclusion import p_text
from unfool.audit.record import Record
from unfool.data.notes import HowPrepared
from unfool.discovery import import_all
from unfool.report import verdict
from unfool.report.blocks import WIDE, Section
from unfool.version import __version__

_TEMPLATES = Environment(
    loader=PackageLoader("unfool.report"), autoescape=True, undefined=StrictUndefined, trim_blocks=True
)


def page(
    title: str,
    headline: str,
    lines: Sequence[str],
    sections: Sequence[Section],
    tiles: Sequence[tuple[str, str]] = (),
) -> str:
    """A page that opens with a headline, (value, caption) tiles and a few lines."""
    return _TEMPLATES.get_template("page.html").render(
        title=title,
        headline=headline,
        lines=lines,
        sections=sorted(sections, key=lambda section: bool(section.summary)),
        tiles=tiles,
        wide=WIDE,
        version=__version__,
    )


def render(result: Record) -> str:
    """An evaluation's report: the verdict, then what each module in `sections` has to say, by its `ORDER`."""
    modules = sorted(import_all("unfool.report.sections"), key=lambda module: module.ORDER)
    tiles = [
        (f"{result.score:z.2f}", f"{verdict.score_name(result)} on {result.question.unseen}"),
        (" to ".join(f"{limit:z.2f}" for limit in result.interval), "95% interval"),
        (f"{result.chance:.2f}", "chance"),
    ]
    if result.is_number:
        tiles.append((f"{result.rmse:.3g}", "RMSE"))
    if result.p_value is not None:
        tiles.append((p_text(result.p_value), "permutation p"))
    tiles += [(f"{one.score:z.2f}", f"on {one.unseen}") for one in result.other_questions]
    # The findings give each warning with its remedy, and the section on the data says how they were prepared.
    elsewhere = {
        *verdict.warning_lines(result.findings),
        *(one for one in result.notes if isinstance(one, HowPrepared)),
    }
    _, headline, *lines = verdict.verdict(result)
    lines = [line for line in lines if line not in elsewhere]
    sections = [section for module in modules for section in module.sections(result)]
    return page(f"Can the labels be predicted for {result.question.unseen}?", headline, lines, sections, tiles)
