"""Symbols in queries that no case has."""

from difflib import get_close_matches
from functools import partial

from cbr.retrieval.index import Index
from cbr.schema import Queries


def unknown_symbols(index: Index, queries: Queries) -> list[list[str]]:
    """Return a sentence for each symbol of each query that neither a case nor the schema has."""
    notes: list[list[str]] = [[] for _ in range(queries.count)]
    for name, values in queries.columns.items():
        field = index.schema.fields.get(name)
        if field is None or field.type not in ("symbol", "set", "taxonomy"):
            continue
        key = field.symbol_key()
        known = [
            segment.column(name).statistic("known", partial(_known, index, at, name))
            for at, segment in enumerate(index.segments)
        ]
        said: dict[str, list[str]] = {}
        for own, value in zip(notes, values, strict=True):
            if value is not None and value not in said:
                parts = value.split(";") if field.type == "set" else [value]
                said[value] = [
                    _sentence(name, part, key(part), known) for part in parts if not any(key(part) in k for k in known)
                ]
            own += said.get(value, ())
    return notes


def _known(index: Index, segment: int, name: str) -> dict[str, str]:
    field, values = index.schema.fields[name], index.segments[segment].column(name).values
    if field.type == "set":
        values = [part for value in values for part in value.split(";")]
    elif field.type == "taxonomy":
        values = ["/".join(path[:end]) for path in map(field.lineage, values) for end in range(1, len(path) + 1)]
    named = [
        *field.values,
        *field.parents,
        *field.parents.values(),
        *field.table,
        *(v for row in field.table.values() for v in row),
    ]
    return dict(zip(map(field.symbol_key(), [*named, *values]), [*named, *values], strict=True))


def _sentence(name: str, value: str, key: str, known: list[dict[str, str]]) -> str:
    spellings = {own: text for part in known for own, text in part.items()}
    close = get_close_matches(key, list(spellings)[:5_000], n=1, cutoff=0.3)
    return f"No case has {name} {value[:60]!r}." + (f" The nearest is {spellings[close[0]]!r}." if close else "")
