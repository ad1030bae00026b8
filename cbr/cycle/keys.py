"""The form in which two queries count as the same, whatever their case, spacing and punctuation."""

import re
from collections.abc import Callable
from functools import partial

from cbr.cycle.view import View
from cbr.schema.fields import TEXTS
from cbr.schema.spelling import folded
from cbr.schema.values import TEXTUAL, as_text
from cbr.store.decisions import Case, as_json

_MEANINGFUL_PIECE = re.compile(
    r"""
    [^\W_]+                       # letters and digits
    | (?<=[\w+])[+\#]             # C++ and C#, A+
    | (?<=\w)-$                   # A-
    | (?<!\w)-(?=\d)              # -5
    | [<>]                        # <5 and >5
    | (?<=\d)[\W_](?=[\W_]*\d)    # 1.5 and 15
    | [^\x00-\u206f]              # symbols beyond punctuation, such as emoji
    """,
    re.VERBOSE,
)
# Between digits, these all count as a space.
_SEPARATORS = " ,./_"


def plain_text(text: str) -> str:
    """Return a text's letters and digits in one case, with the signs that could change its meaning.

    `The Old-Firm.` is `theoldfirm`, and `C++` is `c++`.
    """
    text = folded(text).strip()
    pieces = [" " if piece in _SEPARATORS else piece for piece in _MEANINGFUL_PIECE.findall(text)]
    return "".join(pieces) or text


def key_maker(view: View) -> Callable[[Case], str]:
    """Return the function that gives a query's key. Symbols that the cases keep apart, as `mW` and `MW`, stay apart."""
    fields = {name: field for name, field in view.schema.compared.items() if field.type in TEXTUAL}
    ambiguous = {}
    for name, field in fields.items():
        if field.type not in TEXTS:
            ambiguous[name] = view.cached(f"apart {name}", partial(_ambiguous_plain_texts, view, name))

    def value_key(name: str, value: object) -> object:
        if name not in fields:
            return value
        text = as_text(value)
        keys = set()
        for part in text.split(";") if fields[name].type == "set" else [text]:
            plain = plain_text(part)
            keys.add(part if plain in ambiguous.get(name, ()) else plain)
        return sorted(keys)

    def query_key(query: Case) -> str:
        if not query:
            return ""
        return as_json({name: value_key(name, value) for name, value in query.items()})

    return query_key


def _ambiguous_plain_texts(view: View, name: str) -> set[str]:
    """Return the plain texts that stand for more than one of a field's symbols, as `mw` does."""
    field = view.schema.fields[name]
    values = view.index.cases[name].drop_nulls().unique()
    symbols = {part for value in values for part in value.split(";")}
    symbol_key = field.symbol_key(symbols)
    meanings: dict[str, set[str]] = {}
    for symbol in symbols | set(field.values):
        meanings.setdefault(plain_text(symbol), set()).add(symbol_key(symbol))
    return {plain for plain, keys in meanings.items() if len(keys) > 1}
