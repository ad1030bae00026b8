"""An evaluation as one HTML page that loads nothing."""

from base64 import b64encode
from collections.abc import Sequence
from html import escape
from os import PathLike
from pathlib import Path

from cbr.casebase import CaseBase
from cbr.errors import InputError, require_extra
from cbr.evaluation.figure_tables import cell, tables
from cbr.evaluation.prediction import Prediction
from cbr.evaluation.retrieval import Retrieval
from cbr.files.guard import OutputGuard
from cbr.files.outputs import replacing
from cbr.files.pages import Table, html_page, html_table


def write_report(
    base: CaseBase, result: Prediction | Retrieval, path: str | PathLike[str], *, regions: Sequence[str] = ()
) -> None:
    """Write an evaluation as one HTML page with charts.

    `regions` names two number fields to draw. A base with just two gets the picture unasked.
    """
    fields = require_reportable(base, Path(path), regions)
    from cbr.evaluation import charts

    plane = charts.plane_of(base.view.whole, fields) if fields else None
    figures = "".join(
        f'<figure><figcaption>{title}</figcaption><img alt="{title}" '
        f'src="data:image/svg+xml;base64,{b64encode(svg).decode()}"></figure>'
        for title, svg in charts.charts(result, plane)
    )
    comparison, *details = tables(result)
    if result.worst:
        rows = [[cell(value, column) for column, value in row.items()] for row in result.worst]
        details.append(Table("The engine's worst errors", list(result.worst[0]), rows))
    notes = [f"<p>{escape(note)}</p>" for note in result.notes]
    body = [html_table(comparison), *notes, f'<div class="charts">{figures}</div>', *map(html_table, details)]
    with OutputGuard(db=base.path).writing(), replacing(Path(path)) as file:
        file.write(html_page(f"Evaluation of {base.path.name}", body))


def require_reportable(base: CaseBase, path: Path, regions: Sequence[str]) -> Sequence[str]:
    """Check that a report can be written, and return the fields to draw."""
    require_extra("plot", "matplotlib")
    OutputGuard(db=base.path).check(path)
    schema = base.schema
    numbers = [name for name, field in schema.compared.items() if field.type == "number" and schema.target]
    if not regions:
        return numbers if len(numbers) == 2 else ()
    named_numbers = set(regions) & set(numbers)
    if len(regions) != 2 or len(named_numbers) != 2:
        raise InputError(f"Regions need a target and two number fields. This base has: {', '.join(numbers) or 'none'}.")
    return regions
