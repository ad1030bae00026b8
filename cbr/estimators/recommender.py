"""Recommending items from the ratings of similar users."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import polars as pl
from scipy import sparse

from cbr.errors import InputError, unknown
from cbr.retrieval.index import require_k
from cbr.schema import ROW, Rows, Schema, cell_text, text_frame, typed_cases

_HEADERS = {
    "user": "user|customer|person|member|reader|viewer",
    "item": "item|movie|film|product|book|song|title",
    "rating": "rating|score|stars",
}
_SCHEMA = {
    "fields": {
        "user": {"type": "symbol", "required": True},
        "item": {"type": "symbol", "required": True},
        "rating": {"type": "number"},
    }
}
# A bias that rests on this many ratings is believed by half.
_BIAS_DOUBT = 5
# So are neighbours whose similarities sum to this.
_NEIGHBOUR_DOUBT = 0.1


@dataclass(frozen=True)
class Neighbour:
    """A similar user, with their rating."""

    user: str
    similarity: float
    rating: float


@dataclass(frozen=True)
class Recommendation:
    """An item with its predicted rating, and the users behind it."""

    item: str
    rating: float
    neighbours: list[Neighbour]


class Recommender:
    """Recommends items from similar users' ratings.

    A rating is what the user's and the item's biases suggest, moved by the k nearest users who rated the item.

    Users are compared by the cosine of their surprises, the ratings less the biases. An item that only one of two
    users rated lengthens a vector and adds nothing to the product, so agreement on more items counts for more.
    """

    def __init__(self, k: int = 40) -> None:
        self.k = require_k(k)

    def fit(self, ratings: Rows, *, columns: Mapping[str, str] | None = None) -> Self:
        """Learn from rows of user, item and rating. `columns` names them where their headers do not."""
        table = _typed(text_frame(ratings), columns or {})
        (self._users, user), (self._items, item) = (_numbered(table[name]) for name in ("user", "item"))
        rating = table["rating"].to_numpy()
        self._mean, self._range = rating.mean(), (rating.min(), rating.max())
        self._user_bias = np.zeros(len(self._users))
        for _ in range(10):
            self._item_bias = _bias(item, rating - self._mean - self._user_bias[user])
            self._user_bias = _bias(user, rating - self._mean - self._item_bias[item])
        surprise = rating - self._mean - self._user_bias[user] - self._item_bias[item]
        self._by_user = sparse.csr_array((surprise, (user, item)))
        self._by_item = self._by_user.tocsc()
        self._lengths = np.sqrt(np.bincount(user, surprise**2)) + 1e-12
        return self

    def predict(self, users: Iterable[Any], items: Iterable[Any]) -> np.ndarray:
        """A rating for each pair. A user or an item that was never seen has no bias and no neighbours."""
        wanted: dict[int | None, list[tuple[int, int | None]]] = {}
        pairs = list(zip(users, items, strict=True))
        for row, (user, item) in enumerate(pairs):
            wanted.setdefault(self._users.get(_key(user)), []).append((row, self._items.get(_key(item))))
        ratings = np.empty(len(pairs))
        for user, asked in wanted.items():
            taste = self._taste({}) if user is None else self._known_taste(user)
            for row, item in asked:
                ratings[row] = self._mean + taste.bias if item is None else self._rate(taste, item)[0]
        return ratings.clip(*self._range)

    def neighbours(self, user: Any) -> list[tuple[str, float]]:
        """The k most similar users. `user` is one of the table's, or a new one's mapping from item to rating."""
        taste, names = self._taste_of(user), list(self._users)
        return [(names[at], float(taste.similarities[at])) for at in self._nearest(taste.similarities)]

    def recommend(self, user: Any, n: int = 10) -> list[Recommendation]:
        """The best n of the items that the k most similar users rated and this one has not."""
        taste, users, items = self._taste_of(user), list(self._users), list(self._items)
        unseen = np.setdiff1d(self._by_user[self._nearest(taste.similarities)].indices, taste.items)
        rated = sorted(((item, *self._rate(taste, item)) for item in unseen), key=lambda row: -row[1])
        return [
            Recommendation(
                items[item],
                float(np.clip(rating, *self._range)),
                [Neighbour(users[at], float(taste.similarities[at]), self._rating(at, item)) for at in raters],
            )
            for item, rating, raters in rated[:n]
        ]

    def _taste_of(self, user: Any) -> "_Taste":
        if isinstance(user, Mapping):
            return self._taste(user)
        if _key(user) not in self._users:
            raise InputError(f"The user {user!r} has no ratings in the table.")
        return self._known_taste(self._users[_key(user)])

    def _taste(self, ratings: Mapping[Any, float]) -> "_Taste":
        for item, rating in ratings.items():
            if _key(item) not in self._items:
                raise InputError(f"Nobody in the table has rated the item {item!r}.")
            low, high = self._range
            # The table may not have used all of its scale.
            if not 2 * low - high - 1 <= rating <= 2 * high - low + 1:
                raise InputError(f"The rating {rating:g} of {item!r} is far from the table's, {low:g} to {high:g}.")
        items = np.array([self._items[_key(item)] for item in ratings], dtype=int)
        offsets = np.array(list(ratings.values()), dtype=float) - self._mean - self._item_bias[items]
        bias = offsets.sum() / (len(items) + _BIAS_DOUBT)
        return _Taste(items, bias, self._similarities(items, offsets - bias))

    def _known_taste(self, user: int) -> "_Taste":
        own = slice(*self._by_user.indptr[user : user + 2])
        items = self._by_user.indices[own]
        similarities = self._similarities(items, self._by_user.data[own])
        similarities[user] = 0
        return _Taste(items, self._user_bias[user], similarities)

    def _similarities(self, items: np.ndarray, surprises: np.ndarray) -> np.ndarray:
        return self._by_item[:, items] @ surprises / (self._lengths * (np.linalg.norm(surprises) or 1))

    def _nearest(self, similarities: np.ndarray) -> np.ndarray:
        best = np.argsort(-similarities, kind="stable")[: self.k]
        return best[similarities[best] > 0]

    def _rate(self, taste: "_Taste", item: int) -> tuple[float, np.ndarray]:
        column = slice(*self._by_item.indptr[item : item + 2])
        raters, surprises = self._by_item.indices[column], self._by_item.data[column]
        near = self._nearest(taste.similarities[raters])
        weights = taste.similarities[raters[near]]
        shift = weights @ surprises[near] / (weights.sum() + _NEIGHBOUR_DOUBT)
        return self._mean + taste.bias + self._item_bias[item] + shift, raters[near]

    def _rating(self, user: int, item: int) -> float:
        return round(float(self._by_user[user, item] + self._mean + self._user_bias[user] + self._item_bias[item]), 9)


@dataclass(frozen=True)
class _Taste:
    items: np.ndarray
    bias: float
    similarities: np.ndarray


def _key(value: Any) -> str:
    return (cell_text(value) or "").strip()


def _numbered(names: pl.Series) -> tuple[dict[str, int], np.ndarray]:
    distinct = names.unique(maintain_order=True)
    return {name: at for at, name in enumerate(distinct)}, names.cast(pl.Enum(distinct)).to_physical().to_numpy()


def _bias(owners: np.ndarray, offsets: np.ndarray) -> np.ndarray:
    return np.bincount(owners, offsets) / (np.bincount(owners) + _BIAS_DOUBT)


def _typed(table: pl.DataFrame, given: Mapping[str, str]) -> pl.DataFrame:
    """A later rating of the same item by the same user replaces the earlier one."""
    names = table.drop(ROW).columns
    for field, name in given.items():
        if field not in _HEADERS or name not in names:
            raise InputError(unknown("column", name, names) if field in _HEADERS else unknown("field", field, _HEADERS))
    columns = dict(given)
    for field in (field for field in _HEADERS if field not in given):
        fitting = [name for name in names if re.fullmatch(rf"(?i)({_HEADERS[field]})[\W_]?(id)?", name)]
        if len(fitting) != 1:
            raise InputError(f"Name the column that holds the {field} with --map {field}=COLUMN: {', '.join(names)}.")
        columns[field] = fitting[0]
    rows = pl.DataFrame({field: table[name] for field, name in columns.items()} | {ROW: table[ROW]})
    typed = typed_cases(Schema.load(_SCHEMA), rows)[0].drop_nulls("rating")
    if typed.is_empty():
        raise InputError("The table holds no ratings.")
    return typed.unique(["user", "item"], keep="last", maintain_order=True)
