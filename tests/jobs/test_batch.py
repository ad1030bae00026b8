"""Answering a whole file."""

import pytest
from support import TYPED, corrected


@pytest.mark.parametrize(("rows", "workers"), [(1, 1), (5, 3)])
def test_results_do_not_depend_on_chunks_or_workers(town, rows, workers):
    assert corrected(TYPED, "--chunk-rows", rows, "--workers", workers) == corrected()
