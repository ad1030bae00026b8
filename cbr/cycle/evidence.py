"""The kinds of evidence that a domain declares."""

from typing import NamedTuple

NONE_OF_THESE = "none"


class Evidence(NamedTuple):
    """One kind of evidence against a candidate.

    Attributes:
        name: what `Domain.candidates` calls it. The one named `none` is the cost of "none of these".
        cost: the cost of one unit before learning. A cost of 2.3 makes a candidate ten times less likely.
        field: the part of the case that it is about.
        note: how an answer's reasons put it.
        veto: the status of an answer with this evidence, which is then never accepted without a decision.
        fixed: whether learning leaves the cost alone.
    """

    name: str
    cost: float
    field: str = ""
    note: str = ""
    veto: str | None = None
    fixed: bool = False


# For a domain that declares none. It leaves a lone candidate with nothing against it a chance of 99%.
DEFAULT_NONE = Evidence(NONE_OF_THESE, 4.6)
