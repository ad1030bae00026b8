"""All that a case base has learned, as plain data."""

from typing import Annotated

import pydantic

from cbr.schema import Schema
from cbr.schema.fields import Fraction, Weight

Number = pydantic.FiniteFloat


class Learned(pydantic.BaseModel, frozen=True):
    """One field's learned settings."""

    weight: Weight
    measure: dict[str, Weight]
    missing: Fraction = 0


class Calibration(pydantic.BaseModel, frozen=True):
    """From similarities to the chance of being the case meant; see `cbr.records.match.evidence`.

    `case_count` is the size of the base whose strangers it was fitted on, and 0 for any other fit.
    """

    sharpness: Number = 20
    none: Number = 0
    none_by_field: dict[str, Number] = {}
    best: tuple[Number, ...] = (1, 0, 0)
    case_count: int = 0


class AgreementFit(pydantic.BaseModel, frozen=True):
    """How the duplicates among people or organisations agree; see `cbr.records.agreement`.

    Attributes:
        match_shares: by field, the share of one entity's pairs at each level of agreement.
        duplicate_log_odds: the log odds that two cases picked at random are one entity.
        cases_digest: a hash of the cases that it was fitted on. For other cases it is fitted again.
    """

    match_shares: dict[str, list[Fraction]]
    duplicate_log_odds: Number
    cases_digest: str


class Blend(pydantic.BaseModel, frozen=True):
    """One way to weigh the neighbours; see `cbr.records.solve.influence`. No stiffness means no regression."""

    share: Weight = 1
    sharpness: Weight = 30
    stiffness: Annotated[float, pydantic.Field(gt=0)] | None = None
    by_rates: bool = False


class Rate(pydantic.BaseModel, frozen=True):
    """What one field adds to a number: an effect at each knot of a curve, or for each symbol, and last for a gap."""

    knots: tuple[Number, ...] = ()
    symbols: tuple[str, ...] = ()
    effects: tuple[Number, ...]


class Rates(pydantic.BaseModel, frozen=True):
    """Each field's rate; see `cbr.records.solve.rates`. Relative ones add to the number's logarithm."""

    fields: dict[str, Rate] = {}
    is_relative: bool = False


class Certainty(pydantic.BaseModel, frozen=True):
    """How far to trust a solution; see `cbr.records.solve.certainty`. It was fitted on `case_count` cases."""

    classes: tuple[Number, ...] = ()
    errors: tuple[Number, ...] = ()
    usual_error: Number = 0
    is_relative: bool = False
    nearness: tuple[Number, Number] = (0.1, 0.3)
    case_count: int = 0


class Model(pydantic.BaseModel, frozen=True):
    """All that a base has learned, as plain data. `domain` holds the cost of each kind of evidence."""

    source: str = "the schema"
    fields: dict[str, Learned] = {}
    joined: Weight | None = None
    calibration: Calibration = Calibration()
    agreement: AgreementFit | None = None
    blends: tuple[Blend, ...] = (Blend(),)
    domain: dict[str, Number] = {}
    rates: Rates = Rates()
    certainty: Certainty = Certainty()
    # The model of each further target.
    others: dict[str, "Model"] = {}

    def applied(self, schema: Schema) -> Schema:
        """The schema with the learned weights in place of its own."""
        fields = {
            name: field.model_copy(update=dict(self.fields[name]))
            if name in self.fields and not field.pinned
            else field
            for name, field in schema.fields.items()
        }
        joined = schema.joined if self.joined is None else self.joined
        return schema.model_copy(update={"fields": fields, "joined": joined})

    def but(self, **changes: object) -> "Model":
        """Return a copy with these changes."""
        return self.model_copy(update=changes)
