"""One HTML page about a corrected file."""

from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from html import escape
from pathlib import Path
from typing import IO

import polars as pl

from cbr.cycle.domain import Domain
from cbr.errors import InputError
from cbr.files.guard import OutputGuard
from cbr.files.outputs import replacing
from cbr.files.pages import Number, Table, html_page, html_table
from cbr.jobs.result_maps import FileMap
from cbr.jobs.tally import Tally

_MOST_DOUBTS, _EXAMPLES = 25, 3
# More doubts than this are dropped, the rarest first, so that memory does not grow with the file.
_MOST_COUNTED = 50_000


class Report:
    """Collects the doubts of a file's chunks, and writes the page."""

    def __init__(self, file: IO[bytes]) -> None:
        self._file, self._map = file, FileMap()
        self._counts: Counter[tuple[str, str]] = Counter()
        self._examples: dict[tuple[str, str], list[str]] = {}
        self._messages: dict[str, str] = {}

    def add(self, domain: Domain, chunk: pl.DataFrame, results: pl.DataFrame) -> None:
        """Count a chunk's unaccepted rows by reason and by what differs from the best case."""
        self._map.add(results)
        is_doubt = ~results["cbr_status"].is_in([name for name, status in domain.statuses.items() if status.accepted])
        texts = domain.query_texts(domain.queries(chunk.filter(is_doubt), domain.study.columns))
        for text, row in zip(texts, results.filter(is_doubt).iter_rows(named=True), strict=True):
            reason = row.get("cbr_reason") or row["cbr_status"]
            self._messages[reason] = domain.reasons.get(reason) or domain.statuses[row["cbr_status"]].meaning
            self._counts[doubt := (reason, "" if row["cbr_confidence"] == 0 else row["cbr_changes"] or "")] += 1
            if len(examples := self._examples.setdefault(doubt, [])) < _EXAMPLES and text not in examples:
                examples.append(text)
        if len(self._counts) > 2 * _MOST_COUNTED:
            self._counts = Counter(dict(self._counts.most_common(_MOST_COUNTED)))
            self._examples = {doubt: self._examples[doubt] for doubt in self._counts}

    def write(self, name: str, tally: Tally, domain: Domain) -> None:
        """Write the page."""

        def counted(rows: int) -> list[Number]:
            return [Number(f"{rows:,}"), Number(f"{rows / max(tally.rows, 1):.1%}")]

        statuses = [[own, *counted(tally.statuses[own]), status.meaning] for own, status in tally.meanings.items()]
        reasons = [[reason, *counted(rows), self._messages[reason]] for reason, rows in tally.commonest_reasons]
        learned = [[rule.kind, rule.typed, rule.meant, rows] for rule, rows in tally.learned]
        doubts = [
            [*doubt, rows, " | ".join(self._examples[doubt])] for doubt, rows in self._counts.most_common(_MOST_DOUBTS)
        ]
        tables = [
            Table("By status", ["status", "rows", "share", "meaning"], statuses),
            Table("Why rows are not accepted", ["reason", "rows", "share", "meaning"], reasons),
            Table("Columns used", ["field", "column"], list(map(list, tally.columns.items()))),
            Table("What the file taught", ["kind", "typed", "means", "addresses that show it"], learned),
            Table("The commonest doubts", ["reason", "what differs", "rows", "examples"], doubts),
        ]
        notes = [f"<p><strong>{escape(tally.warning)}</strong></p>"] if tally.warning else []
        notes += [f"<p>{escape(note)}</p>" for note in tally.notes]
        body = [html_table(own) if own.rows else f"<h2>{own.title}</h2><p>Nothing.</p>" for own in tables]
        if drawn := self._map.svg(domain):
            located = [[kind, *counted(rows)] for kind, rows in tally.located.most_common()]
            body.insert(1, html_table(Table("Located rows", ["how", "rows", "share"], located)) + f"<p>{drawn}</p>")
        self._file.write(html_page(f"{Path(name).name}: {tally.rows:,} rows", [*notes, *body]))


@contextmanager
def report_writer(path: Path, guard: OutputGuard) -> Iterator[Report]:
    """Yield a report. Its file is opened first, so that a wrong path fails before the long work."""
    if path.suffix.lower() not in (".html", ".htm"):
        raise InputError(f"The report is an HTML page, so its name must end in .html, and {path} does not.")
    with guard.writing(), replacing(path) as file:
        yield Report(file)
