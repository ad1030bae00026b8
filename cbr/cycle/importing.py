"""From a table to a stored case base, in any domain."""

from collections.abc import Callable
from contextlib import closing
from dataclasses import replace
from pathlib import Path

import polars as pl

from cbr.cycle.domain import Domain
from cbr.cycle.refit import first_model
from cbr.cycle.view import View
from cbr.retrieval import Index
from cbr.schema import ImportOptions, Listing, Schema
from cbr.store import Database, Edition, cases, publish
from cbr.store.snapshot import Snapshot


def import_table(
    kind: type[Domain],
    table: pl.DataFrame,
    db: Path,
    schema: Schema | None,
    options: ImportOptions,
    report: Callable[[str], None] = lambda _: None,
) -> Listing:
    """Read the cases, learn the first model, and store both in one transaction. `report` gets each step's name."""
    listing = kind.read_cases(table, schema, options)
    schema, listed = listing.schema, cases.in_order(cases.numbered(listing.cases))
    report("Learning the weights")
    with closing(Database(db)) as database:
        view = View(schema, Snapshot.of(listed), Index.of(schema, listed), database)
        model = first_model(kind.for_view(view)).model_dump_json(exclude_defaults=True)
    report("Storing the cases")
    publish(db, Edition(schema, listed, model, view.unsaved), replace=options.replace)
    return replace(listing, cases=listed)
