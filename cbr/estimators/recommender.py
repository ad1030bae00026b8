"""User-based collaborative filtering: recommending items from the ratings of similar users."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np
import polars as pl
from scipy import sparse

from cbr.errors import InputError
from cbr.estimators.ratings import ratings_table
from cbr.retrieval.index import require_k
from cbr.schema import Rows, cell_text

# A bias that rests on this many ratings is shrunk by half.
_BIAS_SHRINKAGE = 5
# So is the correction from neighbours whose similarities sum to this.
_NEIGHBOUR_SHRINKAGE = 0.1
_BIAS_ITERATIONS = 10
_LEAST_NORM = 1e-12
# A rating that is put together from its residual and biases is rounded to this many decimals.
_RATING_DECIMALS = 9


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


class _Profile(NamedTuple):
    """One user's rated items, bias, and similarity to each user of the table."""

    rated_items: np.ndarray
    bias: float
    similarities: np.ndarray


class _Estimate(NamedTuple):
    """An item's predicted rating, not yet clipped to the scale, and the neighbours that it comes from."""

    item: int
    rating: float
    raters: np.ndarray


class Recommender:
    """Recommends items from similar users' ratings.

    A predicted rating is a baseline, the mean plus the user's and the item's biases, moved by the k nearest users who
    rated the item.

    Users are compared by the cosine of their residuals, the ratings less the baseline. An item that only one of two
    users rated lengthens a vector and adds nothing to the product, so agreement on more items counts for more.

    Args:
        k: the number of neighbours.
    """

    def __init__(self, k: int = 40) -> None:
        self.k = require_k(k)

    def fit(self, ratings: Rows, *, columns: Mapping[str, str] | None = None) -> Self:
        """Learn from rows of user, item and rating. `columns` names them where their headers do not."""
        table = ratings_table(ratings, columns or {})
        self._user_numbers, users = _numbered(table["user"])
        self._item_numbers, items = _numbered(table["item"])
        values = table["rating"].to_numpy()
        self._mean = values.mean()
        self._lowest = values.min()
        self._highest = values.max()
        centred = values - self._mean
        self._user_bias = np.zeros(len(self._user_numbers))
        for _ in range(_BIAS_ITERATIONS):
            self._item_bias = _shrunk_means(items, centred - self._user_bias[users])
            self._user_bias = _shrunk_means(users, centred - self._item_bias[items])
        residuals = centred - self._user_bias[users] - self._item_bias[items]
        self._residuals_by_user = sparse.csr_array((residuals, (users, items)))
        self._residuals_by_item = self._residuals_by_user.tocsc()
        self._user_norms = np.sqrt(np.bincount(users, residuals**2)) + _LEAST_NORM
        return self

    def predict(self, users: Iterable[object], items: Iterable[object]) -> np.ndarray:
        """Return a rating for each pair. A user or an item that was never seen has no bias and no neighbours."""
        pairs = list(zip(users, items, strict=True))
        item_numbers = [self._item_numbers.get(_key(item)) for _, item in pairs]
        rows_by_user: dict[int | None, list[int]] = {}
        for row, (user, _) in enumerate(pairs):
            user_number = self._user_numbers.get(_key(user))
            rows_by_user.setdefault(user_number, []).append(row)
        ratings = np.empty(len(pairs))
        for user_number, rows in rows_by_user.items():
            profile = self._new_profile({}) if user_number is None else self._known_profile(user_number)
            for row in rows:
                item = item_numbers[row]
                ratings[row] = self._mean + profile.bias if item is None else self._estimate(profile, item).rating
        return ratings.clip(self._lowest, self._highest)

    def neighbours(self, user: object) -> list[tuple[str, float]]:
        """Return the k most similar users. `user` is one of the table's, or a new one's mapping from item to rating."""
        similarities = self._profile(user).similarities
        names = list(self._user_numbers)
        return [(names[neighbour], float(similarities[neighbour])) for neighbour in self._nearest(similarities)]

    def recommend(self, user: object, n: int = 10) -> list[Recommendation]:
        """Return the best n of the items that the k most similar users rated and this one has not."""
        profile = self._profile(user)
        items_of_neighbours = self._residuals_by_user[self._nearest(profile.similarities)].indices
        candidates = np.setdiff1d(items_of_neighbours, profile.rated_items)
        estimates = [self._estimate(profile, item) for item in candidates]
        estimates.sort(key=lambda estimate: -estimate.rating)
        user_names = list(self._user_numbers)
        item_names = list(self._item_numbers)
        recommendations = []
        for item, rating, raters in estimates[:n]:
            neighbours = [
                Neighbour(user_names[rater], float(profile.similarities[rater]), self._actual_rating(rater, item))
                for rater in raters
            ]
            clipped = float(np.clip(rating, self._lowest, self._highest))
            recommendations.append(Recommendation(item_names[item], clipped, neighbours))
        return recommendations

    def _profile(self, user: object) -> _Profile:
        if isinstance(user, Mapping):
            return self._new_profile(user)
        if _key(user) not in self._user_numbers:
            raise InputError(f"The user {user!r} has no ratings in the table.")
        return self._known_profile(self._user_numbers[_key(user)])

    def _new_profile(self, ratings: Mapping[object, float]) -> _Profile:
        """Return the profile of a user who is not in the table."""
        for item, rating in ratings.items():
            self._require_plausible(item, rating)
        items = np.array([self._item_numbers[_key(item)] for item in ratings], dtype=int)
        values = np.array(list(ratings.values()), dtype=float)
        offsets = values - self._mean - self._item_bias[items]
        bias = offsets.sum() / (len(items) + _BIAS_SHRINKAGE)
        return _Profile(items, bias, self._cosines(items, offsets - bias))

    def _require_plausible(self, item: object, rating: float) -> None:
        if _key(item) not in self._item_numbers:
            raise InputError(f"Nobody in the table has rated the item {item!r}.")
        # The table may not have used all of its scale.
        margin = self._highest - self._lowest + 1
        if not self._lowest - margin <= rating <= self._highest + margin:
            scale = f"{self._lowest:g} to {self._highest:g}"
            raise InputError(f"The rating {rating:g} of {item!r} is far from the table's, {scale}.")

    def _known_profile(self, user: int) -> _Profile:
        items, residuals = _stored_entries(self._residuals_by_user, user)
        similarities = self._cosines(items, residuals)
        # Nobody is their own neighbour.
        similarities[user] = 0
        return _Profile(items, self._user_bias[user], similarities)

    def _cosines(self, items: np.ndarray, residuals: np.ndarray) -> np.ndarray:
        """Return the cosine similarity of these residuals to those of each user."""
        products = self._residuals_by_item[:, items] @ residuals
        norm = np.linalg.norm(residuals) or 1
        return products / (self._user_norms * norm)

    def _nearest(self, similarities: np.ndarray) -> np.ndarray:
        """Return the positions of the k highest similarities that are above 0."""
        best = np.argsort(-similarities, kind="stable")[: self.k]
        return best[similarities[best] > 0]

    def _estimate(self, profile: _Profile, item: int) -> _Estimate:
        raters, residuals = _stored_entries(self._residuals_by_item, item)
        nearest = self._nearest(profile.similarities[raters])
        weights = profile.similarities[raters[nearest]]
        correction = weights @ residuals[nearest] / (weights.sum() + _NEIGHBOUR_SHRINKAGE)
        baseline = self._mean + profile.bias + self._item_bias[item]
        return _Estimate(item, baseline + correction, raters[nearest])

    def _actual_rating(self, user: int, item: int) -> float:
        rating = self._residuals_by_user[user, item] + self._mean + self._user_bias[user] + self._item_bias[item]
        return round(float(rating), _RATING_DECIMALS)


def _key(name: object) -> str:
    """Return a user's or an item's name as the table has it: 7 and ` 7` are both `7`, and all spaces are alike."""
    return " ".join((cell_text(name) or "").split())


def _numbered(names: pl.Series) -> tuple[dict[str, int], np.ndarray]:
    """Number the distinct names from 0, and return each name's number and each row's."""
    distinct = names.unique(maintain_order=True)
    number_of_name = {name: number for number, name in enumerate(distinct)}
    return number_of_name, names.cast(pl.Enum(distinct)).to_physical().to_numpy()


def _shrunk_means(groups: np.ndarray, values: np.ndarray) -> np.ndarray:
    """Return each group's mean, pulled towards 0 the more, the fewer values it has."""
    return np.bincount(groups, values) / (np.bincount(groups) + _BIAS_SHRINKAGE)


def _stored_entries(matrix: sparse.csr_array | sparse.csc_array, line: int) -> tuple[np.ndarray, np.ndarray]:
    """Return the indices and values in one row of a CSR matrix, or in one column of a CSC matrix."""
    entries = slice(matrix.indptr[line], matrix.indptr[line + 1])
    return matrix.indices[entries], matrix.data[entries]
