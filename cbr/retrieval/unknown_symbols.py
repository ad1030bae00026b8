"""Symbols in queries that no case has."""

from difflib import get_close_matches
from functools import partial

from cbr.retrieval.index import Index
from cbr.schema import Field, Queries
from cbr.similarity import Basis

_MOST_SUGGESTIONS_TRIED = 5_000
# For each segment, the spelling of each known symbol by its key.
_Spellings = list[dict[str, str]]


def unknown_symbols(index: Index, queries: Queries) -> list[list[str]]:
    """Return a sentence for each symbol of each query that neither a case nor the schema has, after its own note."""
    notes: list[list[str]] = [[] for _ in range(queries.count)]
    for position, note in queries.notes.items():
        notes[position].append(note)
    for name, values in queries.columns.items():
        field = index.schema.fields.get(name)
        if field is None or field.type not in ("symbol", "set", "taxonomy"):
            continue
        columns = [segment.column(name) for segment in index.segments]
        spellings = [column.statistic("known", partial(_known_symbols, column)) for column in columns]
        sentences = _sentences_by_value(name, field, set(values) - {None}, spellings)
        for query_notes, value in zip(notes, values, strict=True):
            query_notes += sentences.get(value, ())
    return notes


def _sentences_by_value(name: str, field: Field, values: set[str], spellings: _Spellings) -> dict[str, list[str]]:
    key = field.symbol_key()
    sentences: dict[str, list[str]] = {value: [] for value in values}
    for value in values:
        for symbol in value.split(";") if field.type == "set" else [value]:
            symbol_key = key(symbol)
            if not any(symbol_key in known for known in spellings):
                sentences[value].append(_sentence(name, symbol, symbol_key, spellings))
    return sentences


def _known_symbols(column: Basis) -> dict[str, str]:
    """Return the spelling of each symbol that the schema names or a case has, by its key."""
    field = column.field
    symbols = [*field.values, *field.parents, *field.parents.values(), *field.table]
    for row in field.table.values():
        symbols += row
    for value in column.values:
        if field.type == "set":
            symbols += value.split(";")
        elif field.type == "taxonomy":
            # `animal/cat` makes `animal` known too.
            path = field.lineage(value)
            symbols += ["/".join(path[:depth]) for depth in range(1, len(path) + 1)]
        else:
            symbols.append(value)
    key = field.symbol_key()
    return {key(symbol): symbol for symbol in symbols}


def _sentence(name: str, symbol: str, key: str, spellings: _Spellings) -> str:
    spelling_of: dict[str, str] = {}
    for known in spellings:
        spelling_of |= known
    sentence = f"No case has {name} {symbol[:60]!r}."
    nearest = get_close_matches(key, list(spelling_of)[:_MOST_SUGGESTIONS_TRIED], n=1, cutoff=0.3)
    return f"{sentence} The nearest is {spelling_of[nearest[0]]!r}." if nearest else sentence
