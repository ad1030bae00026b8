"""What a user takes a duplicate to be."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, TypeAlias, get_args

from cbr.cycle.acceptance import require_threshold
from cbr.errors import InputError, unknown

Level: TypeAlias = Literal["person", "household"]
# Two groups are joined when they are at least as likely one entity as not.
EVEN_CHANCE = 0.5


@dataclass(frozen=True)
class DuplicateRule:
    """The user's choices for one search for duplicates.

    Attributes:
        accept: the least chance at which two groups are merged. Those between a half and this are held.
        agree: the columns in which one entity never has two values.
        level: `household` also joins the people of one family name at one address.
    """

    accept: float = EVEN_CHANCE
    agree: Sequence[str] = ()
    level: Level = "person"

    def __post_init__(self) -> None:
        require_threshold(self.accept)
        if self.level not in get_args(Level):
            raise InputError(unknown("level", self.level, get_args(Level)))
