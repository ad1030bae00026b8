"""Puerto Rico's urbanizations. Two of them in one town and ZIP may each have the same street and number."""

import numpy as np
import polars as pl
from rapidfuzz.distance import OSA
from rapidfuzz.process import extractOne

from cbr.address.arrays import distinct, integers
from cbr.address.parse.cleaning import comparable
from cbr.bundled import settings

UNKNOWN = -2


def _plain(names: pl.Series) -> pl.Series:
    return comparable(names).str.replace_all(r"^URB\w* |\b(?:EL|LA|LAS|LOS|DE|DEL) | ", "")


def urbanization_column(names: list[str]) -> str | None:
    """Return the column that holds the urbanization, if there is one."""
    return next((name for name in names if name.lower() in settings("layouts")["urbanization"][0]), None)


def urbanization_codes(cases: pl.DataFrame) -> tuple[np.ndarray, pl.DataFrame]:
    """Return each case's urbanization or -1, and their names."""
    if (column := urbanization_column(cases.columns)) is None:
        return np.full(cases.height, -1, np.int32), pl.DataFrame(schema={"name": pl.String})
    names, which = distinct(_plain(cases[column].cast(pl.String)))
    codes = np.array([at if name else -1 for at, name in enumerate(names)], np.int32)
    return codes[which], pl.DataFrame({"name": names}, {"name": pl.String})


class Urbanizations:
    """The list's urbanizations."""

    def __init__(self, names: list[str]) -> None:
        self.names = names

    def codes(self, typed: pl.Series) -> np.ndarray:
        """Return the code of each typed name: -1 where none is typed, and `UNKNOWN` for one that the list lacks."""
        names, which = distinct(_plain(typed))
        found = (extractOne(name, self.names, scorer=OSA.distance, score_cutoff=int(len(name) > 6)) for name in names)
        return integers(-1 if not name else hit[2] if hit else UNKNOWN for name, hit in zip(names, found, strict=True))[
            which
        ]
