"""Titled tables, and an HTML page of them that loads nothing."""

from collections.abc import Iterable, Sequence
from html import escape
from typing import NamedTuple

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
.map {{ max-width: 50rem }}
</style>
<h1>{title}</h1>
{body}
</html>
"""


class Number(str):
    """A figure written out, to be set flush right."""


class Table(NamedTuple):
    """One table of a result, for the terminal or the report."""

    title: str
    header: list[str]
    rows: Sequence[Sequence[object]]


def html_page(title: str, parts: Iterable[str]) -> bytes:
    """Return a whole page. The title is text, and the parts are HTML."""
    return _PAGE.format(title=escape(title), body="\n".join(parts)).encode(errors="replace")


def html_table(table: Table) -> str:
    """Return a table as HTML, with its cells as text. A column that holds any number is set flush right."""
    is_numeric = [_holds_a_number(column) for column in zip(*table.rows, strict=True)]
    header = _html_row("th", table.header, is_numeric)
    body = [_html_row("td", values, is_numeric) for values in table.rows]
    rows = "\n".join([header, *body])
    heading = f"<h2>{escape(table.title)}</h2>\n" if table.title else ""
    return f"{heading}<section><table>\n{rows}\n</table></section>"


def _holds_a_number(column: Iterable[object]) -> bool:
    return any(isinstance(value, Number | int) for value in column)


def _html_row(tag: str, values: Sequence[object], is_numeric: list[bool]) -> str:
    cells = []
    for value, is_flush_right in zip(values, is_numeric, strict=True):
        text = "" if value is None else str(value)[:_LONGEST_CELL]
        style = ' class="number"' if is_flush_right else ""
        cells.append(f"<{tag}{style}>{escape(text)}</{tag}>")
    return f"<tr>{''.join(cells)}</tr>"
