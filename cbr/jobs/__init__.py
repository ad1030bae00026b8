"""Whole jobs on files. The command line and the web page are thin fronts on these."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from cbr.jobs.batch import correct_file

__all__ = ["correct_file"]


def __getattr__(name: str) -> object:
    """Import `correct_file` on its first use, so that a helping process loads nothing heavy."""
    if name != "correct_file":
        raise AttributeError(f"module 'cbr.jobs' has no attribute {name!r}")
    from cbr.jobs.batch import correct_file

    return correct_file
