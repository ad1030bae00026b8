"""An evaluation as one HTML page that loads nothing."""

from base64 import b64encode
from collections.abc import Sequence
from html import escape
from os import PathLike
from pathlib import Path
from typing import Any

from cbr.casebase import CaseBase
from cbr.errors import InputError, require_extra
from cbr.evaluation.prediction import Prediction
from cbr.evaluation.retrieval import Retrieval
from cbr.evaluation.tables import Number, Table, cell, tables
from cbr.files import replacing, require_distinct

_LONGEST_CELL = 200
_PAGE = """<!doctype html>
<html lang="en"><meta charset="utf-8"><meta name="viewport" content="width=device-width, initial-scale=1">
<title>{title}</title>
<style>
body {{ font: 15px/1.45 system-ui, sans-serif; color: #1c2329; max-width: 72rem; margin: 2rem auto; padding: 0 1rem }}
h2, figcaption {{ font-size: 1.05rem; font-weight: 600; margin: 2rem 0 .5rem }}
section {{ overflow-x: auto }}
table {{ border-collapse: collapse }}
th, td {{ padding: .3rem .6rem; border-bottom: 1px solid #d5dae0; text-align: left; vertical-align: top }}
th {{ vertical-align: bottom }}
.number {{ text-align: right; font-variant-numeric: tabular-nums }}
td.number {{ white-space: nowrap }}
.charts {{ display: grid; grid-template-columns: repeat(auto-fill, minmax(min(26rem, 100%), 1fr)); gap: 0 2rem }}
figure {{ margin: 0 }}
img {{ width: 100% }}
</style>
<h1>{title}</h1>
{body}
</html>
"""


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
    body = [_table(comparison), *notes, f'<div class="charts">{figures}</div>', *map(_table, details)]
    with replacing(Path(path)) as file:
        file.write(_PAGE.format(title=escape(f"Evaluation of {base.path.name}"), body="\n".join(body)).encode())


def require_reportable(base: CaseBase, path: Path, regions: Sequence[str]) -> Sequence[str]:
    """Check that a report can be written, and return the fields to draw."""
    require_extra("plot", "matplotlib")
    require_distinct(path, base.path)
    schema = base.schema
    numbers = [name for name, field in schema.compared.items() if field.type == "number" and schema.target]
    if regions and (len(regions) != 2 or len(set(regions) & set(numbers)) != 2):
        raise InputError(f"Regions need a target and two number fields. This base has: {', '.join(numbers) or 'none'}.")
    return regions or (numbers if len(numbers) == 2 else ())


def _table(table: Table) -> str:
    is_number = [any(isinstance(value, Number | int) for value in column) for column in zip(*table.rows, strict=True)]

    def row(tag: str, values: list[Any]) -> str:
        texts = (escape("" if value is None else str(value)[:_LONGEST_CELL]) for value in values)
        styles = (' class="number"' if flag else "" for flag in is_number)
        return "<tr>" + "".join(f"<{tag}{s}>{text}</{tag}>" for s, text in zip(styles, texts, strict=True)) + "</tr>"

    rows = "\n".join([row("th", table.header), *(row("td", values) for values in table.rows)])
    return f"<h2>{escape(table.title)}</h2>\n<section><table>\n{rows}\n</table></section>"
