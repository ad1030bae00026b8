"""The form in which two queries count as the same, whatever their case, spacing and punctuation."""

import re
from collections.abc import Callable
from functools import partial

from cbr.cycle.view import View
from cbr.schema.fields import TEXTS
from cbr.schema.spelling import folded
from cbr.schema.values import TEXTUAL, as_text
from cbr.store.decisions import Case, as_json

# Signs that tell values apart stay: C++ and C#, A+ and A-, -5 and 5, <5 and >5, 1.5 and 15.
_TELLING = re.compile(r"[^\W_]+|(?<=[\w+])[+#]|(?<=\w)-$|(?<!\w)-(?=\d)|[<>]|(?<=\d)[\W_](?=[\W_]*\d)|[^\x00-\u206f]")


def plain_text(text: str) -> str:
    """Return a text's letters and digits in one case, with the signs that could change its meaning."""
    pieces = _TELLING.findall(text := folded(text).strip())
    return "".join(" " if piece in " ,./_" else piece for piece in pieces) or text


def key_maker(view: View) -> Callable[[Case], str]:
    """Return the key of a query of fields. Symbols that the cases keep apart, as `mW` and `MW`, stay apart."""
    fields = {name: field for name, field in view.schema.compared.items() if field.type in TEXTUAL}

    def apart(name: str) -> set[str]:
        values = {part for value in view.index.cases[name].drop_nulls().unique() for part in value.split(";")}
        same, symbols = view.schema.fields[name].symbol_key(values), dict[str, set[str]]()
        for value in values | set(fields[name].values):
            symbols.setdefault(plain_text(value), set()).add(same(value))
        return {plain for plain, own in symbols.items() if len(own) > 1}

    distinct = {
        name: view.cached(f"apart {name}", partial(apart, name)) for name, f in fields.items() if f.type not in TEXTS
    }

    def plain(name: str, value: object) -> object:
        if name not in fields:
            return value
        parts = as_text(value).split(";") if fields[name].type == "set" else [as_text(value)]
        return sorted({part if plain_text(part) in distinct.get(name, ()) else plain_text(part) for part in parts})

    return lambda query: as_json({name: plain(name, value) for name, value in query.items()}) if query else ""
