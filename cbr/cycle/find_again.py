"""Finding cases again among others whose ids may differ."""

import polars as pl

from cbr.cycle.domain import Domain
from cbr.schema import KEY, Schema
from cbr.schema.fields import TEXTS

_IDENTITY, _NTH = "cbr_identity", "cbr_nth"
# Where this share of the unchanged cases kept their ids, the ids can be trusted for the changed ones.
_STABLE = 0.9


def paired(domain: Domain, schema: Schema, old: pl.DataFrame, new: pl.DataFrame) -> pl.DataFrame:
    """Return the columns `old` and `new`: the ids of the cases that go together, with `is_equal` and `is_same`.

    Equal cases pair first. Then so do those of the same identity, where no other case could be meant.
    Where ids are stable, a case that keeps its id and most of its values pairs too, though it may not be the same.
    """
    shared = [name for name in schema.columns[1:] if old[name].count() and new[name].count()]
    fields = [name for name in shared if name in schema.fields]
    found = [pl.DataFrame(schema={"old": pl.String, "new": pl.String, "is_equal": pl.Boolean, "is_same": pl.Boolean})]
    if not any(name in schema.compared for name in shared):
        return found[0]
    sides = everything = [side.select(KEY, *shared) for side in (old, new)]

    def pair(names: list[str], *, is_equal: bool = False) -> None:
        nonlocal sides
        # Cases that are equal in everything are interchangeable. Any others must be the only ones of their kind.
        nth = pl.int_range(pl.len()).over(names) if is_equal else pl.when(pl.len().over(names) == 1).then(0)
        left, right = (
            side.select(pl.col(KEY).alias("cbr_" + end), *names, nth.alias(_NTH)).drop_nulls(_NTH)
            for side, end in zip(sides, ("old", "new"), strict=True)
        )
        both = left.join(right, on=[*names, _NTH], nulls_equal=True)
        found.append(both.select(old="cbr_old", new="cbr_new", is_equal=pl.lit(is_equal), is_same=pl.lit(True)))
        sides = [
            side.filter(~pl.col(KEY).is_in(found[-1][end].implode()))
            for side, end in zip(sides, ("old", "new"), strict=True)
        ]

    pair([KEY, *shared], is_equal=True)
    pair(shared, is_equal=True)
    pair(fields)
    if all(side.height for side in sides):
        sides = [side.with_columns(domain.identities(schema, side).alias(_IDENTITY)) for side in sides]
        known = pl.concat(found)
        is_stable = 0 < (known["old"] == known["new"]).sum() >= _STABLE * known.height
        if carried := [name for name in shared if name not in fields]:
            pair([_IDENTITY, *carried])
        if is_stable:
            pair([_IDENTITY, KEY])
            found.append(_edited_in_place(schema, *(side.drop(_IDENTITY) for side in sides)))
        else:
            # Of two cases with one identity, the one that is left over need not be the one that was meant.
            twins = pl.concat(
                (own := domain.identities(schema, side)).filter(own.is_duplicated()) for side in everything
            )
            sides = [side.filter(~pl.col(_IDENTITY).is_in(twins.implode())) for side in sides]
            pair([_IDENTITY])
    return pl.concat(found)


def _edited_in_place(schema: Schema, old: pl.DataFrame, new: pl.DataFrame) -> pl.DataFrame:
    """With no text to name a case, an id that is more than a row's number says that it is still the same."""
    both, names = old.join(new, on=KEY, suffix=" cbr_new"), old.columns[1:]
    agreeing = pl.sum_horizontal((pl.col(name) == pl.col(f"{name} cbr_new")).fill_null(False) for name in names)
    differing = pl.sum_horizontal(pl.col(name).ne_missing(pl.col(f"{name} cbr_new")) for name in names)
    is_unnamed = all(field.type not in TEXTS for field in schema.compared.values())
    is_same = pl.col(KEY).str.contains(r"\D") & is_unnamed
    return both.filter(agreeing > differing).select(old=KEY, new=KEY, is_equal=pl.lit(False), is_same=is_same)


def find_again(domain: Domain, schema: Schema, copies: pl.DataFrame, among: pl.DataFrame) -> dict[str, str]:
    """Return, by each copy's id, that of the one case that it is. Where several are, the most alike is taken."""
    if copies.is_empty() or among.is_empty():
        return {}
    left, right = (side.with_columns(domain.contents(schema, side).alias(_IDENTITY)) for side in (copies, among))
    both = left.join(
        right.rename(lambda name: f"cbr_other_{name}"), left_on=_IDENTITY, right_on=f"cbr_other_{_IDENTITY}"
    )
    agrees = (pl.col(name).eq_missing(pl.col(f"cbr_other_{name}")) for name in schema.columns)
    # The id settles it only between cases that are otherwise equal.
    alike = pl.sum_horizontal(own * (1 if at == 0 else 2) for at, own in enumerate(agrees))
    best = both.sort(alike, descending=True, maintain_order=True).unique(KEY, keep="first")
    return dict(best.select(KEY, f"cbr_other_{KEY}").iter_rows())
