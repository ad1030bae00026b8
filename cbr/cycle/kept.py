"""What `--keep` adds to results: columns of the matched case, and fields of the area in which a row lies."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, NamedTuple

import polars as pl

from cbr.cycle.domain import Domain
from cbr.cycle.result_columns import DISTANCE, EDITION, INPUT_CHECK, MARGIN
from cbr.errors import InputError, unknown
from cbr.schema import KEY, ROW
from cbr.schema.headers import DECISION

if TYPE_CHECKING:
    from cbr.areas.layer import AreaLayer

ALL = "all"
_MESSAGE = "cbr_message"
# Names that results have or may get, beside those of the domain's own columns.
_RESERVED = {DISTANCE, EDITION, INPUT_CHECK, MARGIN, ROW, DECISION}


class AreaField(NamedTuple):
    """One field of a layer of areas."""

    layer: "AreaLayer"
    field: str

    @property
    def full_name(self) -> str:
        """The name that tells it from any other, such as `wards.NAME`."""
        return f"{self.layer.name}.{self.field}"

    def values_at(self, results: pl.DataFrame) -> pl.DataFrame:
        """Return `AreaLayer.values_at` the places of some results."""
        places = results.select(lon="cbr_lon", lat="cbr_lat", margin=MARGIN)
        return self.layer.values_at(self.field, places.cast(pl.Float64, strict=False))


class Kept(NamedTuple):
    """The `columns` of the cases, and the `area_fields`, that results are to have."""

    columns: Sequence[str] = ()
    area_fields: Sequence[AreaField] = ()

    @classmethod
    def named(cls, domain: Domain, names: Sequence[str]) -> "Kept":
        """Find what some names mean, in whatever letter case. A column of the cases comes before an area's field."""
        case_columns = {column.lower(): column for column in domain.view.schema.columns}
        all_fields = [AreaField(layer, field) for layer in _layers(domain) for field in layer.fields]
        columns = []
        area_fields = []
        for name in names:
            fields = [field for field in all_fields if name.lower() in (field.field.lower(), field.full_name.lower())]
            if name.lower() in case_columns:
                columns.append(case_columns[name.lower()])
            elif len(fields) > 1:
                choices = " or ".join(field.full_name for field in fields)
                raise InputError(f"Several layers of areas have the field {name!r}. Name one: {choices}.")
            elif fields:
                area_fields += fields
            elif name.lower() == ALL:
                columns += _unshown_columns(domain)
                area_fields += all_fields
            else:
                known = [*case_columns.values(), *(field.field for field in all_fields), ALL]
                raise InputError(unknown("column of the cases", name, known))
        return cls(list(dict.fromkeys(columns)), list(dict.fromkeys(area_fields)))

    def counted_fields(self, domain: Domain) -> list[AreaField]:
        """Return the field by which each layer's rows are counted: the one that is kept, or else its naming one."""
        counted = []
        for layer in _layers(domain):
            kept_fields = [kept for kept in self.area_fields if kept.layer is layer]
            counted.append(kept_fields[0] if len(kept_fields) == 1 else AreaField(layer, layer.naming_field))
        return counted

    def finished(self, domain: Domain, results: pl.DataFrame) -> pl.DataFrame:
        """Return results as they are written: with the areas' fields, and the reason where a row has none."""
        taken = {name.lower() for name in (*results.columns, *_RESERVED)}
        sentences = []
        for kept in self.area_fields:
            name = f"cbr_{kept.field}"
            is_shared = sum(other.field.lower() == kept.field.lower() for other in self.area_fields) > 1
            if is_shared or name.lower() in taken:
                name = f"cbr_{kept.layer.name}_{kept.field}"
            found = kept.values_at(results)
            results = results.with_columns(found["value"].alias(name))
            sentences.append((kept.layer.name, found["why_none"]))
        if sentences:
            results = results.with_columns(_with_sentences(results[_MESSAGE], sentences))
        unwritten = [MARGIN] if domain.study.own_points else [MARGIN, DISTANCE]
        return results.drop(unwritten) if domain.locating else results


NOTHING_KEPT = Kept()


def _layers(domain: Domain) -> "list[AreaLayer]":
    return domain.view.areas if domain.locating else []


def _unshown_columns(domain: Domain) -> list[str]:
    """Return the cases' columns but for those that results have anyway."""
    schema = domain.view.schema
    if domain.locating is None:
        return [column for column in schema.columns if column != KEY]
    return [column for column in schema.carried if column not in ("lat", "lon")]


def _with_sentences(messages: pl.Series, why_none_by_field: list[tuple[str, pl.Series]]) -> pl.Series:
    """Add one sentence for each layer that has no value for a row."""
    why_none_by_layer: dict[str, pl.Series] = {}
    for layer, why_none in why_none_by_field:
        why_none_by_layer[layer] = why_none_by_layer.get(layer, why_none).fill_null(why_none)
    sentences = [f"In {layer} it lies " + why_none + "." for layer, why_none in why_none_by_layer.items()]
    joined = pl.concat_str([pl.lit(messages), *map(pl.lit, sentences)], separator=" ", ignore_nulls=True)
    return pl.select(joined.replace("", None).alias(_MESSAGE)).to_series()
