"""What a new edition changes, for the report of an import."""

from dataclasses import dataclass

import polars as pl

from cbr.cycle.domain import Domain
from cbr.schema import KEY, cell_text
from cbr.store.decisions import Case, Decision

_EXAMPLES = 5
# An edition that keeps less of the old one than this looks like another file.
_LEAST_KEPT = 0.5
# A few cases of each kind of change, as an id and a line.
Examples = dict[str, list[tuple[str, str]]]


@dataclass(frozen=True)
class Changes:
    """What a new edition changes.

    Attributes:
        before: the number of listed cases in the old edition.
        after: that in the new one.
        counts: how many cases are `added`, `removed`, `changed` or only `renumbered`.
        examples: a few of each kind, as an id and a line.
        own: how many of the user's `added`, `edited` and `removed` cases stay so, and how many are `listed` now.
        dropped: the columns that had values, and have none in the new list.
        stale: the decisions that do not apply to it, each with the reason.
    """

    before: int
    after: int
    counts: dict[str, int]
    examples: Examples
    own: dict[str, int]
    dropped: list[str]
    stale: list[tuple[Decision, str]]

    @property
    def warning(self) -> str | None:
        """A sentence, where the edition looks like another file."""
        kept = self.before - self.counts["removed"]
        if kept >= _LEAST_KEPT * self.before:
            return None
        return (
            f"This looks like another file: {self.before:,} cases would become {self.after:,}, with {kept:,} in both."
        )


def compare_lists(
    domain: Domain, old: pl.DataFrame, new: pl.DataFrame, pairs: pl.DataFrame
) -> tuple[dict[str, int], Examples]:
    """Return the `counts` and `examples` of the changes between two lists. `pairs` says which cases go together."""
    added = without_ids(new, pairs["new"])
    removed = without_ids(old, pairs["old"])
    changed_pairs = pairs.filter(~pl.col("is_equal"))
    changed = with_ids(new, changed_pairs["new"])
    renumbered = pairs.filter("is_equal", pl.col("old") != pl.col("new"))
    counts = {
        "added": added.height,
        "removed": removed.height,
        "changed": changed.height,
        "renumbered": renumbered.height,
    }
    shown_pairs = changed_pairs.filter(pl.col("new").is_in(changed[KEY].head(_EXAMPLES).implode()))
    before = by_id(with_ids(old, shown_pairs["old"]))
    after = by_id(with_ids(new, shown_pairs["new"]))
    differences = [
        (new_id, _differences(before[old_id], after[new_id]))
        for old_id, new_id in shown_pairs.select("old", "new").iter_rows()
    ]
    return counts, {"added": _examples(domain, added), "removed": _examples(domain, removed), "changed": differences}


def dropped_columns(old: pl.DataFrame, new: pl.DataFrame) -> list[str]:
    """Return the columns that have values in the old cases, and none in the new."""
    filled = {column.name for column in new if column.count()}
    return [column.name for column in old if column.count() and column.name not in filled]


def with_ids(cases: pl.DataFrame, ids: pl.Series | list[str]) -> pl.DataFrame:
    """Return the cases that have one of these ids."""
    return cases.filter(pl.col(KEY).is_in(pl.Series(ids, dtype=pl.String).implode()))


def without_ids(cases: pl.DataFrame, ids: pl.Series | list[str]) -> pl.DataFrame:
    """Return the cases that have none of these ids."""
    return cases.filter(~pl.col(KEY).is_in(pl.Series(ids, dtype=pl.String).implode()))


def by_id(cases: pl.DataFrame) -> dict[str, Case]:
    """Return each case under its id."""
    return {case[KEY]: case for case in cases.iter_rows(named=True)}


def _examples(domain: Domain, cases: pl.DataFrame) -> list[tuple[str, str]]:
    first = cases.head(_EXAMPLES)
    return list(zip(first[KEY], domain.identity.labels(first), strict=True))


def _differences(before: Case, after: Case) -> str:
    """Return what differs between two versions of a case, such as `area: 71 -> 72`."""
    changed = [name for name in after if name != KEY and before[name] != after[name]]
    return "; ".join(f"{name}: {_text(before[name])} -> {_text(after[name])}" for name in changed)


def _text(value: object) -> str:
    return cell_text(value) or "(none)"
