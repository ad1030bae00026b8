"""Recommendations from the command line."""

from support import CASES, as_json, read_rows


def test_recommendations_name_their_neighbours():
    found = as_json("recommend", "--input", CASES / "ratings.csv", "--user", "u1")
    rated = {(row["user"], row["item"]): float(row["rating"]) for row in read_rows(CASES / "ratings.csv")}
    assert found
    for item in found:
        assert ("u1", item["item"]) not in rated
        assert all(rated[one["user"], item["item"]] == one["rating"] for one in item["neighbours"])
