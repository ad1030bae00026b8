"""Stored values under another schema, where nothing may be lost: changing back must give the very same value."""

from collections.abc import Iterable, Mapping

from cbr.errors import InputError
from cbr.schema import spelling
from cbr.schema.fields import Field
from cbr.schema.parsers import parser
from cbr.schema.schema import KEY, Schema
from cbr.schema.values import Stored, as_text

# The settings that decide which values a field takes, and how it stores them.
_STORAGE_SETTINGS = {"type", "values", "parents", "minimum", "maximum", "lenient"}
_CARRIED = Field(type="text")
_SHOWN_LENGTH = 60


def stores_alike(old: Schema, new: Schema, name: str) -> bool:
    """Say whether a column takes the same values in both schemas, and stores them in the same way."""
    return _storage(old, name) == _storage(new, name)


def _storage(schema: Schema, name: str) -> dict[str, object] | None:
    field = schema.fields.get(name)
    return field.model_dump(include=_STORAGE_SETTINGS) if field else None


class Conversion:
    """Converts the stored values of one column from an old schema to a new one."""

    def __init__(self, old: Schema, new: Schema, name: str) -> None:
        self._old = old.fields.get(name, _CARRIED)
        self._new = new.fields.get(name, _CARRIED)
        # Only a value in its stored spelling can survive, so the marks and formats of files do not apply.
        as_stored = self._new.model_copy(update={"decimal": ".", "date_format": "%Y-%m-%d"})
        # The sample column makes `;` the only separator of a set's members.
        self._parse = parser(name, as_stored, ["a;b"])

    def __call__(self, stored: Stored) -> Stored:
        """Return the value as the new field stores it. Raise ValueError, naming it, if it would change or not fit."""
        if stored is None:
            return None
        text = _spelled(self._old, stored)
        shown = repr(text[:_SHOWN_LENGTH])
        # 1 and `true` stand for each other.
        is_flag = {self._old.type, self._new.type} == {"number", "boolean"} and text in ("0", "1", "true", "false")
        try:
            converted = self._parse(text in ("1", "true") if is_flag else text)
        except ValueError as expected:
            if self._keeps_as_stray(text):
                return text
            raise ValueError(f"{shown} is not {expected}") from None
        if converted is None:
            raise ValueError(f"{shown} would be lost")
        new_text = _spelled(self._new, converted)
        if new_text != text and not is_flag:
            raise ValueError(f"{shown} would become {new_text[:_SHOWN_LENGTH]!r}")
        return as_text(converted) if self._new.lenient else converted

    def for_queries(self, stored: Stored) -> Stored:
        """Convert a query's value. A query holds a number as one, even in a lenient field."""
        converted = self(stored)
        if self._new.type == "number" and isinstance(converted, str):
            return float(converted)
        return converted

    def _keeps_as_stray(self, text: str) -> bool:
        """A lenient field keeps text as typed, unless it would come back as a number that is spelled otherwise."""
        return self._new.lenient and _spelled(self._new, text) == text


def _spelled(field: Field, stored: Stored) -> str:
    """Return a stored value as text: `7` for 7.0, and `true` for True."""
    if isinstance(stored, bool):
        return str(stored).lower()
    if field.type == "number" and field.lenient and isinstance(stored, str):
        number = spelling.read_number(stored, ".")
        return stored if number is None else as_text(number)
    return as_text(stored)


def require_storable(schema: Schema, cases: Iterable[Mapping[str, Stored]]) -> None:
    """Refuse earlier versions of cases that hold a value which the present schema would change or cannot take."""
    conversions = {name: Conversion(schema, schema, name) for name in schema.fields}
    for case in cases:
        for name, convert in conversions.items():
            stored = case.get(name)
            # An empty set is stored as an empty text.
            if stored == "":
                continue
            try:
                convert(stored)
            except ValueError as problem:
                raise InputError(
                    f"Case {case[KEY]} cannot be restored, as its field {name!r} has changed since: {problem}. "
                    "Change the schema back first."
                ) from None
