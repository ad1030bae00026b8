"""Finding cases again among others whose ids may differ."""

import json
from collections.abc import Collection, Sequence

import polars as pl

from cbr.cycle.domain import Domain
from cbr.schema import KEY, Schema
from cbr.schema.fields import TEXTS
from cbr.store.cases import frame_of
from cbr.store.decisions import Case

_IDENTITY = "cbr_identity"
_OCCURRENCE = "cbr_occurrence"
_PAIRS = pl.Schema({"old": pl.String, "new": pl.String, "is_equal": pl.Boolean, "is_same": pl.Boolean})
# Where this share of the unchanged cases kept their ids, the ids can be trusted for the changed ones.
_STABLE_SHARE = 0.9


def paired(
    domain: Domain, schema: Schema, old: pl.DataFrame, new: pl.DataFrame, row_numbers: Collection[str] = ()
) -> pl.DataFrame:
    """Return the columns `old` and `new`: the ids of the cases that go together, with `is_equal` and `is_same`.

    Equal cases pair first. Then so do those of the same identity, where no other case could be meant.
    Where ids are stable, a case that keeps its id and most of its values pairs too, though it may not be the same.
    `row_numbers` are the new ids that the import counted off, which say nothing of a case.
    """
    shared = [name for name in schema.columns[1:] if old[name].count() and new[name].count()]
    if not any(name in schema.compared for name in shared):
        return _PAIRS.to_frame()
    old = old.select(KEY, *shared)
    new = new.select(KEY, *shared)
    pairing = _Pairing(old, new)
    pairing.pair_equal([KEY, *shared])
    pairing.pair_equal(shared)
    pairing.pair_unique([name for name in shared if name in schema.fields])
    if pairing.old.is_empty() or pairing.new.is_empty():
        return pairing.pairs

    has_stable_ids = len(row_numbers) < new.height and _keeps_ids(pairing.pairs)
    pairing.old = pairing.old.with_columns(domain.identity.identities(schema, pairing.old).alias(_IDENTITY))
    pairing.new = pairing.new.with_columns(domain.identity.identities(schema, pairing.new).alias(_IDENTITY))
    if carried := [name for name in shared if name not in schema.fields]:
        pairing.pair_unique([_IDENTITY, *carried])
    if has_stable_ids:
        _pair_by_id(pairing, schema, row_numbers)
    if not pairing.new.is_empty():
        # Of two cases with one identity, the one that is left over need not be the one that was meant.
        twins = pl.concat(
            [_repeated(domain.identity.identities(schema, old)), _repeated(domain.identity.identities(schema, new))]
        )
        pairing.old = pairing.old.filter(~pl.col(_IDENTITY).is_in(twins.implode()))
        pairing.pair_unique([_IDENTITY])
    return pairing.pairs


class _Pairing:
    """The `pairs` so far, and the `old` and `new` cases that are still unpaired."""

    def __init__(self, old: pl.DataFrame, new: pl.DataFrame) -> None:
        self.old = old
        self.new = new
        self.pairs = _PAIRS.to_frame()

    def pair_equal(self, names: list[str]) -> None:
        """Pair cases that are equal in everything. They are interchangeable, so several such pair in their order."""
        self._join(names, pl.int_range(pl.len()).over(names), is_equal=True)

    def pair_unique(self, names: list[str]) -> None:
        """Pair cases that agree in these columns, where each is the only such one on its side."""
        self._join(names, pl.when(pl.len().over(names) == 1).then(0), is_equal=False)

    def add(self, pairs: pl.DataFrame) -> None:
        self.pairs = pl.concat([self.pairs, pairs])
        self.old = self.old.filter(~pl.col(KEY).is_in(pairs["old"].implode()))
        self.new = self.new.filter(~pl.col(KEY).is_in(pairs["new"].implode()))

    def _join(self, names: list[str], occurrence: pl.Expr, *, is_equal: bool) -> None:
        def keyed(cases: pl.DataFrame, id_name: str) -> pl.DataFrame:
            columns = cases.select(pl.col(KEY).alias(id_name), *names, occurrence.alias(_OCCURRENCE))
            return columns.drop_nulls(_OCCURRENCE)

        joined = keyed(self.old, "cbr_old").join(keyed(self.new, "cbr_new"), on=[*names, _OCCURRENCE], nulls_equal=True)
        self.add(joined.select(old="cbr_old", new="cbr_new", is_equal=pl.lit(is_equal), is_same=pl.lit(True)))


def _keeps_ids(pairs: pl.DataFrame) -> bool:
    kept = int((pairs["old"] == pairs["new"]).sum())
    return kept > 0 and kept >= _STABLE_SHARE * pairs.height


def _repeated(values: pl.Series) -> pl.Series:
    return values.filter(values.is_duplicated())


def _pair_by_id(pairing: _Pairing, schema: Schema, row_numbers: Collection[str]) -> None:
    """Pair the changed cases that have an id of their own. Only the new cases with none are left to pair."""
    is_counted = pl.col(KEY).is_in(list(row_numbers))
    without_ids = pairing.new.filter(is_counted)
    pairing.new = pairing.new.filter(~is_counted)
    pairing.pair_unique([_IDENTITY, KEY])
    pairing.add(_edited_in_place(schema, pairing.old.drop(_IDENTITY), pairing.new.drop(_IDENTITY)))
    pairing.new = without_ids


def _edited_in_place(schema: Schema, old: pl.DataFrame, new: pl.DataFrame) -> pl.DataFrame:
    """Pair the cases that keep their id and most of their values.

    With no text to name a case, an id that is more than digits says that it is still the same case.
    """
    joined = old.join(new, on=KEY, suffix=" cbr_new")
    columns = [(pl.col(name), pl.col(f"{name} cbr_new")) for name in old.columns[1:]]
    agreeing = pl.sum_horizontal((before == after).fill_null(False) for before, after in columns)
    differing = pl.sum_horizontal(before.ne_missing(after) for before, after in columns)
    has_no_text = all(field.type not in TEXTS for field in schema.compared.values())
    is_same = pl.col(KEY).str.contains(r"\D") & has_no_text
    return joined.filter(agreeing > differing).select(old=KEY, new=KEY, is_equal=pl.lit(False), is_same=is_same)


def find_again(domain: Domain, schema: Schema, copies: pl.DataFrame, among: pl.DataFrame) -> dict[str, str]:
    """Return, by each copy's id, that of the one case that it is. Where several are, the most alike is taken."""
    if copies.is_empty() or among.is_empty():
        return {}
    copies = copies.with_columns(domain.identity.contents(schema, copies).alias(_IDENTITY))
    among = among.with_columns(domain.identity.contents(schema, among).alias(_IDENTITY))
    joined = copies.join(among.rename(_other), left_on=_IDENTITY, right_on=_other(_IDENTITY))
    # The id counts for less than a value, so it settles it only between cases that are otherwise equal.
    same_values = [pl.col(name).eq_missing(pl.col(_other(name))).cast(pl.Int32) for name in schema.columns[1:]]
    same_id = pl.col(KEY).eq_missing(pl.col(_other(KEY))).cast(pl.Int32)
    likeness = 2 * pl.sum_horizontal(same_values) + same_id
    best = joined.sort(likeness, descending=True, maintain_order=True).unique(KEY, keep="first")
    return dict(best.select(KEY, _other(KEY)).iter_rows())


def find_copies(domain: Domain, copies: Sequence[Case]) -> list[str | None]:
    """Return the id that the base has for each copy of a case, or None. Differing copies with one id get None."""
    if not copies:
        return []
    schema = domain.view.schema
    distinct = {json.dumps(copy, sort_keys=True): copy for copy in copies}
    frame = frame_of(schema, distinct.values())
    ids = find_again(domain, schema, frame.filter(frame[KEY].is_unique()), domain.view.snapshot.current())
    return [ids.get(copy[KEY]) for copy in copies]


def _other(name: str) -> str:
    return f"cbr_other_{name}"
