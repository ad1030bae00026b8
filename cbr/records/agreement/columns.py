"""What each column counts for among duplicates. Tags and running numbers say nothing of who a row is."""

import statistics

import polars as pl

from cbr.retrieval import Index
from cbr.schema import Schema
from cbr.schema.fields import IDENTIFYING
from cbr.schema.infer import starting_weight

_CELLS_SAMPLED = 2_000
_LEAST_TAGS_PER_CELL = 1.5
# Each tag recurs about this often, at the least.
_LEAST_USES_OF_TAG = 4
# A list of authors has initials, and an address has numbers.
_LABEL = r"^[\p{L}][\p{L}\d &/+'-]+$"
_LEAST_SHARE_OF_LABELS = 0.9


def tag_fields(index: Index) -> list[str]:
    """Name the sets, and the texts that list recurring labels, unless they are all that is compared."""
    fields = {name: field for name, field in index.schema.compared.items() if field.weight}
    names = []
    for name, field in fields.items():
        if field.type == "set" or (field.type == "text" and _holds_tags(index.series(name))):
            names.append(name)
    return names if len(names) < len(fields) else []


def own_factors(schema: Schema) -> dict[str, float]:
    """Return each field's weight relative to the usual one, which is 1 unless the user has changed it."""
    fields = schema.compared
    if schema.joined and not schema.identifies and not schema.target:
        usual = {name: starting_weight(field.type, is_title=name == schema.title) for name, field in fields.items()}
        return {name: field.weight / usual[name] for name, field in fields.items()}

    factors = {}
    for name, field in fields.items():
        is_identifying = field.type in IDENTIFYING
        alike = [own.weight for own in fields.values() if own.weight and (own.type in IDENTIFYING) == is_identifying]
        factors[name] = field.weight / statistics.median_low(alike) if alike else 0.0
    return factors


def _holds_tags(column: pl.Series) -> bool:
    cells = column.drop_nulls().unique(maintain_order=True).head(_CELLS_SAMPLED)
    tags = cells.str.extract_all(r"[^,;|]+").explode().str.strip_chars(" []'\"").drop_nulls()
    if len(tags) < _LEAST_TAGS_PER_CELL * len(cells) or len(tags) < _LEAST_USES_OF_TAG * max(tags.n_unique(), 1):
        return False
    return bool(tags.str.contains(_LABEL).sum() >= _LEAST_SHARE_OF_LABELS * len(tags))
