"""One field of a case: its type, and how two of its values are compared."""

import math
import re
from collections import Counter
from collections.abc import Callable, Iterable
from functools import partial
from typing import Annotated, Any, Literal, Self, TypeAlias

import pydantic

from cbr import registry
from cbr.schema.spelling import folded

FieldType = Literal[
    "text", "symbol", "number", "boolean", "date", "ordered", "set", "taxonomy", "point", "sequence", "vector",
    "name", "organisation", "address", "phone", "email", "birth_date", "identifier",
]  # fmt: skip
Fraction = Annotated[float, pydantic.Field(ge=0, le=1)]
Weight = Annotated[float, pydantic.Field(ge=0, allow_inf_nan=False)]
# How far off a predicted number may be: an amount, or a share such as "5%".
Tolerance: TypeAlias = float | str
# What a vote for each class counts for, or "balanced" for the inverse of its share of the cases.
ClassWeights: TypeAlias = dict[str, Weight] | Literal["balanced"]

# A field's or a schema's settings before they are checked, as TOML would give them.
Settings = dict[str, Any]
# From a stored value of any type to the form in which equal ones are identical.
SymbolKey = Callable[[Any], Any]

SYMBOLIC = ("symbol", "ordered", "taxonomy", "set", "sequence")
# The types that tell who a record is. Each is stored as text, and has a measure of its own name.
IDENTIFYING = ("name", "organisation", "address", "phone", "email", "birth_date", "identifier")
TEXTS = ("text", *IDENTIFYING)
_LONGEST_CODE = 2
CUSTOM_PREFIX = "python:"
_EDITS = ("indel", "levenshtein", "damerau", "jaro_winkler", "token_set")
_PIECES = ("words", "stems", "trigrams", "code_words", "code_trigrams", "digits", "covered", "covered_digits")
_SCALES = ("linear", "squared", "at_most", "at_least", "equal", "threshold", "exponential", "sigmoid")

# The first measure of each type is its default.
MEASURES: dict[str, tuple[str, ...]] = {
    "text": (*_EDITS, *_PIECES, "equal", "value_difference", "embedding"),
    "symbol": ("equal", "table", "value_difference"),
    "number": (*_SCALES, "ratio", "value_difference"),
    "boolean": ("equal",),
    "date": _SCALES,
    "ordered": (*_SCALES, "table"),
    "set": ("jaccard", "contains", "within"),
    "taxonomy": ("ancestor", "is_a", "equal"),
    "point": ("distance",),
    "sequence": ("steps", "common_steps", "in_place", "warping"),
    "vector": ("cosine",),
    **{kind: (kind, *_EDITS, *_PIECES, "equal") for kind in IDENTIFYING},
}
BUILT_IN = frozenset(name for names in MEASURES.values() for name in names)


class Field(pydantic.BaseModel):
    """A field's settings, as they stand under `[fields.NAME]` in a TOML schema."""

    model_config = pydantic.ConfigDict(frozen=True, extra="forbid")

    type: FieldType
    measure: dict[str, Weight] = {}
    weight: Weight = 1
    pinned: bool = False
    missing: Fraction = 0
    range: Annotated[float, pydantic.Field(gt=0, allow_inf_nan=False)] | None = None
    ignore_case: bool | None = None
    values: tuple[str, ...] = ()
    table: dict[str, dict[str, Fraction]] = {}
    parents: dict[str, str] = {}
    required: bool = False
    minimum: float | None = None
    maximum: float | None = None
    lenient: bool = False
    decimal: Literal[".", ","] | None = None
    date_format: str | None = None
    python_type: str | None = None
    model: str | None = None
    steepness: Annotated[float, pydantic.Field(gt=0, le=100)] | None = None
    tolerance: Tolerance | None = None
    class_weights: ClassWeights | None = None

    @property
    def shares(self) -> dict[str, float]:
        """Each measure's share of the field's weight."""
        default = "table" if self.table else MEASURES[self.type][0]
        measures = self.measure or {default: 1.0}
        total = sum(measures.values())
        return {name: share / total for name, share in measures.items()}

    def symbol_key(self, known: Iterable[str] = ()) -> SymbolKey:
        """Return the function that gives the form in which two values are equal. `known` are the cases' values.

        Unless `ignore_case` settles it, a symbol's case counts only where it tells apart two short codes, as `mW` and
        `MW`, or two values that the schema names.
        """
        is_loose_text = self.type == "text" and self.ignore_case
        if self.type not in SYMBOLIC and not is_loose_text:
            return _unchanged
        if self.ignore_case is False:
            return _single_spaced
        if self.ignore_case:
            return partial(_folded_symbol, set())
        codes = {value for value in known if len(value) <= _LONGEST_CODE}
        spelling_counts = Counter(map(folded, {*codes, *self.values, *self.table}))
        case_sensitive = {key for key, count in spelling_counts.items() if count > 1}
        return partial(_folded_symbol, case_sensitive)

    def lineage(self, node: str) -> tuple[str, ...]:
        """Return a taxonomy's path from its root down to `node`, by `parents` or as written in `a/b/c`."""
        path = [node] if node in self.parents else [part.strip() for part in node.split("/")]
        while path[0] in self.parents:
            parent = self.parents[path[0]]
            if parent in path:
                raise ValueError(f"`parents` loops through {path[0]!r}")
            path.insert(0, parent)
        return tuple(path)

    @pydantic.field_validator("measure", mode="before")
    @classmethod
    def _names_as_shares(cls, measure: object) -> object:
        """A name, or a list of names, stands for equal shares."""
        names = [measure] if isinstance(measure, str) else measure
        if isinstance(names, list | tuple) and all(isinstance(name, str) for name in names):
            return dict.fromkeys(names, 1.0)
        return measure

    @pydantic.model_validator(mode="after")
    def _settings_fit_the_type(self, info: pydantic.ValidationInfo) -> Self:
        if self.measure and not any(self.measure.values()):
            raise ValueError("at least one measure needs a share above 0")
        for name in self.shares:
            # A stored schema may name a measure that only another process has registered.
            if info.context != "stored" and not self._takes_measure(name):
                raise ValueError(f"a {self.type} field has no measure {name!r}; use {', '.join(MEASURES[self.type])}")
        if self.type == "ordered" and len(set(self.values)) < 2:
            raise ValueError("an ordered field needs `values`, from lowest to highest")
        if "table" in self.shares and not self.table:
            raise ValueError("the measure 'table' needs a `table` of similarities")
        if self.tolerance is not None:
            read_tolerance(self.tolerance)
        for node in self.parents:
            self.lineage(node)
        return self

    def _takes_measure(self, name: str) -> bool:
        if name in BUILT_IN:
            return name in MEASURES[self.type]
        return name.startswith(CUSTOM_PREFIX) or bool(registry.MEASURES.get(name))


def read_tolerance(tolerance: Tolerance) -> tuple[float, bool]:
    """Return a tolerance's amount, and whether that is a share: `"5%"` gives 0.05 and true."""
    parts = re.fullmatch(r"(\d*\.?\d+(?:e[-+]?\d+)?) ?(%?)", str(tolerance).strip())
    if parts is None or not 0 < float(parts[1]) < math.inf:
        raise ValueError(f"a tolerance is a number above 0, or a share such as 5%, and not {tolerance!r}")
    is_share = bool(parts[2])
    return float(parts[1]) / (100 if is_share else 1), is_share


def _unchanged(value: object) -> object:
    return value


def _single_spaced(value: str) -> str:
    return " ".join(value.split())


def _folded_symbol(case_sensitive: set[str], value: str) -> str:
    spaced = _single_spaced(value)
    key = folded(spaced)
    return spaced if key in case_sensitive else key
