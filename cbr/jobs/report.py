"""One HTML page about a corrected file."""

from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from html import escape
from itertools import starmap
from pathlib import Path
from typing import IO, NamedTuple

import polars as pl

from cbr.cycle.domain import Domain
from cbr.cycle.result_columns import DISTANCE
from cbr.errors import InputError
from cbr.files.guard import OutputGuard
from cbr.files.outputs import replacing
from cbr.files.pages import Number, Table, html_page, html_table
from cbr.jobs.result_maps import FileMap
from cbr.jobs.tally import Tally
from cbr.schema import ROW

_DOUBTS_SHOWN = 25
_EXAMPLES_SHOWN = 3
_FARTHEST_SHOWN = 20
# More doubts than this are dropped, the rarest first, so that memory does not grow with the file.
_MOST_COUNTED = 50_000


class _Doubt(NamedTuple):
    """Why rows are not accepted, and how they differ from their best case."""

    reason: str
    changes: str


class _FarRow(NamedTuple):
    """An accepted row, and the metres from its own coordinates to its answer."""

    metres: int
    row: int
    typed: str
    answer: str


class Report:
    """Collects the doubts of a file's chunks, and writes the page."""

    def __init__(self, file: IO[bytes]) -> None:
        self._file = file
        self._map = FileMap()
        self._counts: Counter[_Doubt] = Counter()
        self._examples: dict[_Doubt, list[str]] = {}
        self._meanings: dict[str, str] = {}
        self._farthest: list[_FarRow] = []

    def add(self, domain: Domain, chunk: pl.DataFrame, results: pl.DataFrame) -> None:
        """Count a chunk's unaccepted rows by reason and by what differs from the best case."""
        self._map.add(results)
        accepted_statuses = [name for name, status in domain.statuses.items() if status.accepted]
        is_doubt = ~results["cbr_status"].is_in(accepted_statuses)
        if domain.study.own_points:
            self._note_farthest(domain, chunk.filter(~is_doubt), results.filter(~is_doubt))
        texts = _typed_texts(domain, chunk.filter(is_doubt))
        for text, row in zip(texts, results.filter(is_doubt).iter_rows(named=True), strict=True):
            reason = row.get("cbr_reason") or row["cbr_status"]
            self._meanings[reason] = (
                domain.review_hints.reasons.get(reason) or domain.statuses[row["cbr_status"]].meaning
            )
            changes = row["cbr_changes"] if row["cbr_confidence"] != 0 else None
            self._count(_Doubt(reason, changes or ""), text)
        if len(self._counts) > 2 * _MOST_COUNTED:
            self._counts = Counter(dict(self._counts.most_common(_MOST_COUNTED)))
            self._examples = {doubt: self._examples[doubt] for doubt in self._counts}

    def write(self, name: str, tally: Tally, domain: Domain) -> None:
        """Write the page."""
        notes = [f"<p><strong>{escape(finding)}</strong></p>" for finding in (tally.warning, tally.checked) if finding]
        notes += [f"<p>{escape(note)}</p>" for note in tally.notes]
        sections = [_section(table) for table in self._tables(tally)]
        svg = self._map.svg(domain, [counts.counted for counts in tally.areas])
        drawn_map = [f'<p class="map">{svg}</p>'] if svg else []
        self._file.write(html_page(f"{Path(name).name}: {tally.rows:,} rows", [*drawn_map, *notes, *sections]))

    def _note_farthest(self, domain: Domain, rows: pl.DataFrame, results: pl.DataFrame) -> None:
        ranked = results.with_row_index("position").filter(pl.col(DISTANCE) > 0)
        farthest = ranked.sort(DISTANCE, descending=True, maintain_order=True).head(_FARTHEST_SHOWN)
        rows = rows[farthest["position"]]
        columns = farthest[DISTANCE], rows[ROW], _typed_texts(domain, rows), farthest["cbr_address"]
        self._farthest += starmap(_FarRow, zip(*columns, strict=True))
        self._farthest.sort(key=lambda far_row: -far_row.metres)
        del self._farthest[_FARTHEST_SHOWN:]

    def _count(self, doubt: _Doubt, text: str) -> None:
        self._counts[doubt] += 1
        examples = self._examples.setdefault(doubt, [])
        if len(examples) < _EXAMPLES_SHOWN and text not in examples:
            examples.append(text)

    def _tables(self, tally: Tally) -> list[Table]:
        statuses = [
            [name, *_count_and_share(tally.statuses[name], tally), status.meaning]
            for name, status in tally.meanings.items()
        ]
        reasons = [
            [reason, *_count_and_share(rows, tally), self._meanings[reason]] for reason, rows in tally.commonest_reasons
        ]
        columns = [[field, column] for field, column in tally.columns.items()]
        learned = [[rule.kind, rule.typed, rule.meant, rows] for rule, rows in tally.learned]
        doubts = [
            [*doubt, rows, " | ".join(self._examples[doubt])] for doubt, rows in self._counts.most_common(_DOUBTS_SHOWN)
        ]
        return [
            Table("By status", ["status", "rows", "share", "meaning"], statuses),
            *self._tables_of_places(tally),
            Table("Why rows are not accepted", ["reason", "rows", "share", "meaning"], reasons),
            Table("Columns used", ["field", "column"], columns),
            Table("What the file taught", ["kind", "typed", "means", "addresses that show it"], learned),
            Table("The commonest doubts", ["reason", "what differs", "rows", "examples"], doubts),
        ]

    def _tables_of_places(self, tally: Tally) -> Iterator[Table]:
        for counts in tally.areas:
            by_area = [[area, *_count_and_share(rows, tally)] for area, rows in counts.rows]
            yield Table(
                f"Rows by area, in {counts.counted.layer.name}", [counts.counted.field, "rows", "share"], by_area
            )
        if tally.located:
            located = [[kind, *_count_and_share(rows, tally)] for kind, rows in tally.located.most_common()]
            yield Table("Located rows", ["how", "rows", "share"], located)
        if self._farthest:
            yield Table("Accepted rows farthest from their own coordinates", list(_FarRow._fields), self._farthest)


def _typed_texts(domain: Domain, rows: pl.DataFrame) -> list[str]:
    return domain.query_reader.query_texts(domain.query_reader.queries(rows, domain.study.columns))


def _count_and_share(rows: int, tally: Tally) -> list[Number]:
    return [Number(f"{rows:,}"), Number(f"{rows / max(tally.rows, 1):.1%}")]


def _section(table: Table) -> str:
    return html_table(table) if table.rows else f"<h2>{escape(table.title)}</h2><p>Nothing.</p>"


@contextmanager
def report_writer(path: Path, guard: OutputGuard) -> Iterator[Report]:
    """Yield a report. Its file is opened first, so that a wrong path fails before the long work."""
    if path.suffix.lower() not in (".html", ".htm"):
        raise InputError(f"The report is an HTML page, so its name must end in .html, and {path} does not.")
    with guard.writing(), replacing(path) as file:
        yield Report(file)
