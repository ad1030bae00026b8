"""A base's duplicates: its groups, the reason for each link, and the pairs to ask a person about."""

from collections import Counter
from functools import cached_property

import numpy as np
import polars as pl

from cbr.cycle import pair_decisions as answered
from cbr.cycle.domain import Domain
from cbr.cycle.result_columns import EDITION
from cbr.errors import InputError
from cbr.records.agreement import LEVELS, MISSING
from cbr.records.dedupe.grouping import Grouping, Join, components, grouped
from cbr.records.dedupe.scoring import PairScorer
from cbr.schema import KEY
from cbr.schema.headers import DECISION

# Records of people often lack fields, so that many pairs within a large group say little. See `grouped`.
_ALLOWANCE = 0.7


class Duplicates:
    """The groups of cases that are one entity. No case is changed.

    Attributes:
        notes: what to know of the answers that were given, such as those that contradict later ones.
    """

    def __init__(self, domain: Domain) -> None:
        self._view, self._cases = domain.view, domain.view.whole.cases
        self._scorer = domain.view.cached("pairs", lambda: PairScorer(domain.view.whole))
        held, self.notes = answered.in_force(domain)
        places = {key: at for at, key in enumerate(self._cases[KEY])} if held else {}
        self._answers = {(places[one], places[other]): answer for (one, other), answer in held.items()}

    def groups(self) -> pl.DataFrame:
        """Return every case with `cbr_entity`, `cbr_confidence`, `cbr_size`, `cbr_linked_to` and `cbr_reason`.

        An entity has the id of its first case. The confidence is the chance that a case belongs with the others of
        its entity, or where it is alone, that it has no duplicate.
        """
        found, ids = self._grouping, self._cases[KEY]
        link, odds = found.link.copy(), found.log_odds.copy()
        reasons = pl.repeat(None, len(ids), dtype=pl.String, eager=True)
        linked = np.flatnonzero(link >= 0)
        reasons.scatter(linked, self._reasons(linked, link[linked]))
        for (one, other), answer in self._answers.items():
            if answer.is_same:
                link[[one, other]], odds[[one, other]] = (other, one), np.inf
                reasons.scatter([one, other], f"the same by {answer.name}")
        first = _firsts(pl.Series(found.group))
        return self._cases.with_columns(
            cbr_entity=ids.gather(first),
            cbr_confidence=(1 / (1 + np.exp(-odds))).round(4),
            cbr_size=np.bincount(found.group, minlength=len(ids))[found.group],
            cbr_linked_to=ids.gather(pl.Series(link).replace(-1, None)),
            cbr_reason=reasons,
        )

    def merged(self) -> pl.DataFrame:
        """Return one row for each entity, with each column's commonest value, and its cases' ids in `cbr_ids`."""
        groups = self.groups()
        columns = [groups["cbr_entity"].unique(maintain_order=True).alias(KEY)]
        for name in self._cases.columns[1:]:
            own = pl.DataFrame({"entity": groups["cbr_entity"], "value": groups[name]}).drop_nulls()
            # Of equally common values, the fullest is taken.
            own = own.sort(
                pl.len().over("entity", "value"),
                pl.col("value").cast(pl.String).str.len_chars(),
                descending=True,
                maintain_order=True,
            )
            own = (
                columns[0]
                .to_frame("entity")
                .join(own.unique("entity", keep="first"), on="entity", how="left", maintain_order="left")
            )
            columns.append(own["value"].alias(name))
        about = groups.group_by("cbr_entity", maintain_order=True).agg(
            pl.col("cbr_size").first(), cbr_ids=pl.col(KEY).str.join(";")
        )
        return pl.DataFrame(columns).hstack(about.drop("cbr_entity"))

    def questions(self, count: int) -> pl.DataFrame:
        """Return the pairs that would settle most: `id`, `other_id`, both cases, and an empty `cbr_decision`."""
        group, asked, chosen = self._grouping.group, Counter[int](), dict[tuple[int, int], Join]()
        settled = {frozenset(pair) for pair in self._answers}

        def worth(odds: float, pairs: int) -> float:
            # The odds are rougher than they look, so even a fairly sure join of many pairs is worth a question.
            return float(np.sqrt(pairs) / np.cosh(odds / 6) ** 2)

        for join in sorted(self._grouping.joins, key=lambda own: -worth(own.log_odds, own.pairs)):
            if len(chosen) == count:
                break
            groups = set(group[list(pair := join.typical())].tolist())
            if frozenset(pair) not in settled and max(asked[own] for own in groups) < 2:
                chosen[pair] = join
                asked.update(groups)
        one, other = np.array(list(chosen), dtype=int).reshape(-1, 2).T
        if taken := next((name for name in self._cases.columns if f"other_{name}" in self._cases.columns), None):
            raise InputError(f"The pairs need the name 'other_{taken}', which a column of the cases has. Rename it.")
        left, right = self._cases[one], self._cases[other]
        sides = [
            side[name].alias(label)
            for name in self._cases.columns
            for side, label in ((left, name), (right, f"other_{name}"))
        ]
        return pl.DataFrame(sides).with_columns(
            pl.lit(None, pl.String).alias(DECISION),
            pl.Series(
                "cbr_confidence",
                [round(1 / (1 + float(np.exp(-join.log_odds))), 4) for join in chosen.values()],
                pl.Float64,
            ),
            self._reasons(one, other).alias("cbr_reason"),
            pl.lit(self._view.edition).alias(EDITION),
        )

    @cached_property
    def _grouping(self) -> Grouping:
        scorer, size = self._scorer, self._cases.height
        pairs = np.array(list(self._answers), dtype=int).reshape(-1, 2)
        is_same = np.array([answer.is_same for answer in self._answers.values()], dtype=bool)
        factors = scorer.factors(scorer.compared(*pairs.T), is_same) if len(pairs) else scorer.usual

        def score(one: np.ndarray, other: np.ndarray) -> np.ndarray:
            return scorer.log_odds(scorer.compared(one, other), factors)

        # Equal rows start as one group, if they hold enough to be one entity and no answer is about them.
        rows = scorer.whole.clone().scatter(np.unique(pairs), None) if len(pairs) else scorer.whole
        first, same = _firsts(rows), pairs[is_same]
        equal = np.flatnonzero((first != np.arange(size)) & rows.is_not_null().to_numpy())
        equal = equal[score(equal, first[equal]) > 0]
        start = components(size, np.append(equal, same[:, 0]), np.append(first[equal], same[:, 1]))
        edges = scorer.candidates.one, scorer.candidates.other, scorer.log_odds(scorer.candidates, factors)
        return grouped(start, edges, score, pairs[~is_same], _ALLOWANCE * scorer.is_by_fields)

    def _reasons(self, one: np.ndarray, other: np.ndarray) -> pl.Series:
        """Say for each pair which fields agree, and how well."""
        agreement = self._scorer.agreement
        patterns, which = np.unique(agreement.levels(agreement.cases, one, other), axis=0, return_inverse=True)
        texts = [
            "; ".join(
                f"{LEVELS[level]}: {', '.join(np.array(agreement.names)[row == level])}"
                for level in np.unique(row)
                if level != MISSING
            )
            for row in patterns
        ]
        return pl.Series(texts, dtype=pl.String).gather(which.ravel())


def _firsts(values: pl.Series) -> np.ndarray:
    """Return the position at which each value first stands."""
    rows = values.to_frame("value").with_row_index()
    return rows.select(pl.col("index").min().over("value")).to_series().to_numpy().astype(np.int64)
