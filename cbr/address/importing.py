"""All that importing an address list works out."""

from collections.abc import Callable

import polars as pl

from cbr.address import gazetteer
from cbr.address.clerk import Shelf
from cbr.address.faults import Costs
from cbr.address.layouts import Layout
from cbr.address.listing import listed_cases
from cbr.address.practice import practise
from cbr.address.weights import model_of
from cbr.store import Edition, cases


def edition_of(table: pl.DataFrame, layout: Layout, report: Callable[[str], None] = lambda _: None) -> Edition:
    report("Reading the streets")
    schema, listed = listed_cases(table, layout)
    listed = cases.in_order(cases.numbered(listed))
    parts = gazetteer.derive(listed)
    report("Learning the weights")
    costs = practise(Shelf(gazetteer.Gazetteer(listed, parts)).finder(Costs()))
    model = model_of(costs, schema, "mistyped copies of the list's own rows")
    return Edition(schema, listed, model.model_dump_json(exclude_defaults=True), {gazetteer.NAME: parts})
