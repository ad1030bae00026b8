"""Whole jobs on files. The command line and the web page are thin fronts on these."""

from cbr.jobs.batch import correct_file

__all__ = ["correct_file"]
