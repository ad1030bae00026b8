"""Learning the costs, from the list alone or from decisions, and what they say about each field."""

from collections.abc import Sequence

import numpy as np
import polars as pl

from cbr.address import faults
from cbr.address.cleaning import peel
from cbr.address.clerk import Clerk
from cbr.address.faults import Costs
from cbr.address.options import Typed
from cbr.address.practice import choices, fitted
from cbr.cycle import refine
from cbr.cycle.refine import Learning
from cbr.learning import Model
from cbr.learning.choice import Choices, softmax
from cbr.learning.model import Learned
from cbr.schema import Schema

# A field's weight is the cost of disagreeing in it.
_DISAGREEMENT = {
    "number": faults.NUMBER_ABSENT,
    "number_suffix": faults.NUMBER_ABSENT,
    "predirectional": faults.DIRECTION_WRONG,
    "street": faults.UNLISTED,
    "street_type": faults.TYPE_WRONG,
    "postdirectional": faults.DIRECTION_WRONG,
    "unit_type": faults.UNIT_RESPELLED,
    "unit": faults.UNIT_UNKNOWN,
    "unit_suffix": faults.UNIT_UNKNOWN,
    "city": faults.CITY_OTHER,
    "state": faults.STATE_WRONG,
    "zip": faults.ZIP_WRONG,
    "alt_city": faults.CITY_RELATED,
}


def model_of(costs: Costs, schema: Schema, source: str) -> Model:
    fields = {
        name: Learned(weight=round(costs.one(mask), 3), measure=schema.fields[name].shares)
        for name, mask in _DISAGREEMENT.items()
    }
    return Model(source=source, fields=fields, domain=costs.by_name())


def refined(clerk: Clerk, texts: Sequence[str], truths: Sequence[Sequence[str]], source: str) -> tuple[Model, Learning]:
    """Rules and remembered decisions are left out, or they would give the held-out answers away."""
    refine.require_enough(len(texts))
    old, rows = clerk.finder.costs, clerk.rows_of([key for ids in truths for key in ids])
    peeled = peel(pl.Series(texts, dtype=pl.String), clerk.gazetteer.zips)
    options, _ = clerk.shelf.finder(old).find(peeled, Typed())
    wanted = [{rows.get(key) for key in ids} for ids in truths]
    is_none = np.array([not ids for ids in truths])
    pairs = zip(options.query.tolist(), options.row.tolist(), strict=True)
    is_right = np.array([row in wanted[query] or (row < 0 and not wanted[query]) for query, row in pairs], dtype=bool)

    def examples(queries: np.ndarray) -> Choices:
        chosen = np.flatnonzero(np.isin(options.query, queries))
        return choices(options.take(chosen), is_right[chosen], is_none)

    chances = []
    for seen, held in refine.folds(len(texts)):
        tested = examples(held)
        chances.append([_right_chances(tested, costs) for costs in (old, fitted(examples(seen), old))])
    before, after = map(refine.typical_chance, np.hstack(chances))
    kept, schema = after > before + 1e-6, clerk.view.schema
    model = model_of(fitted(examples(np.arange(len(texts))), old), schema, source) if kept else clerk.view.model
    weights = {name: field.weight for name, field in model.applied(schema).compared.items()}
    return model, Learning(refine.CHANCE, before, after, kept, weights)


def _right_chances(examples: Choices, costs: Costs) -> np.ndarray:
    return np.add.reduceat(softmax(examples.features @ costs.each, examples.starts) * examples.right, examples.starts)
