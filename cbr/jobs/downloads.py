"""What the page's download has beyond a command's results, and what it does without."""

import polars as pl

from cbr.cycle.domain import Domain
from cbr.cycle.kept import ALL, NOTHING_KEPT, Kept
from cbr.jobs.headings import heading_column

_NUMBER_COLUMNS = ("cbr_solution", "cbr_low", "cbr_high")


def kept_in_download(domain: Domain, *, keeps_all: bool) -> Kept:
    """Return all of the list's columns, or else the name of the matched case and of each area."""
    if keeps_all:
        return Kept.named(domain, [ALL])
    is_named_already = domain.can_correct or domain.view.schema.target
    name = None if is_named_already else heading_column(domain.view)
    return Kept([name] if name else [], NOTHING_KEPT.counted_fields(domain))


def tidied(domain: Domain, results: pl.DataFrame) -> pl.DataFrame:
    """Return results without the columns that the list can never fill, and with numbers rounded as its own are."""
    results = results.drop(f"cbr_{name}" for name in domain.review_hints.unfilled_columns())
    schema = domain.view.schema
    for target in schema.targets:
        if schema.fields[target].type != "number":
            continue
        ending = "" if target == schema.target else f"_{target}"
        decimals = domain.view.decimals(target)
        rounded = pl.col([name + ending for name in _NUMBER_COLUMNS]).round(decimals)
        results = results.with_columns(rounded if decimals else rounded.cast(pl.Int64, strict=False))
    return results
