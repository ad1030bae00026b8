"""Reviewing a plain table's matches, and knowing its cases again in a results file."""

import zlib

import polars as pl

from cbr.cycle.find_again import find_again
from cbr.cycle.protocols.identity import Identity
from cbr.cycle.protocols.review_hints import ReviewHints
from cbr.schema import KEY
from cbr.store.cases import frame_of
from cbr.store.decisions import Case


class FingerprintIdentity(Identity):
    """Marks a case by a short checksum, `cbr_fingerprint`, as a results row of `retrieve` shows no more of it."""

    def marks(self, cases: pl.DataFrame) -> list[str]:
        identities = self.identities(self.domain.view.schema, cases)
        checksums = [zlib.crc32(identity.encode()) for identity in identities]
        # The letter keeps a spreadsheet from reading it as a number.
        return [f"f{checksum:08x}" for checksum in checksums]

    def shown_cases(self, row: Case) -> dict[str, str]:
        case_id = row.get("cbr_id")
        fingerprint = row.get("cbr_fingerprint")
        return {case_id: fingerprint} if case_id and fingerprint else {}


class MatchReview(ReviewHints):
    """The review of a table with no target."""

    def listed_as(self, query: Case) -> str | None:
        """Return the id of a case with just the query's values."""
        view = self.domain.view
        placeholder_id = ""
        query_as_case = frame_of(view.schema, [{**query, KEY: placeholder_id}])
        stored_ids = find_again(self.domain, view.schema, query_as_case, view.snapshot.current())
        return stored_ids.get(placeholder_id)
