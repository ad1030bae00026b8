"""What a file of queries shows as a whole, found on a sample before any row is answered."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from cbr.store.decisions import Rule

LEARNED = "learned from this file"


@dataclass(frozen=True)
class Study:
    """What a file shows. It travels to other processes, so it is plain data.

    Attributes:
        columns: the column for each field.
        notes: what the user should know of the columns, and of how well the cases cover the file.
        rules: what the file's rows taught, each with the number of sampled rows that show it.
        own_points: what the domain makes of the rows' own coordinates, if they have any.
        details: whatever else the domain found.
    """

    columns: Mapping[str, str] | None = None
    notes: tuple[str, ...] = ()
    rules: tuple[tuple[Rule, int], ...] = ()
    details: Any = None
    own_points: Any = None
