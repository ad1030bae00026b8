"""The statuses that the answers of every domain can have."""

from typing import Literal, get_args

StatusName = Literal["accepted", "review", "no_match"]
STATUS_NAMES: tuple[StatusName, ...] = get_args(StatusName)
