"""From a user's GIS file to what a base keeps beside its list: street centrelines, and layers of areas."""

from pathlib import Path
from typing import NamedTuple

import numpy as np
import polars as pl

from cbr.advice import advised
from cbr.areas.layer import NO_AREA, AreaLayer
from cbr.areas.reading import layer_name, read_areas
from cbr.areas.zones import OUTSIDE
from cbr.casebase import CaseBase
from cbr.cycle.domain import Domain
from cbr.cycle.domain_lookup import domain_type
from cbr.cycle.protocols.locating import CentrelineReader, Streets, require_centrelines
from cbr.errors import InputError, StoreError
from cbr.files import Source
from cbr.files.header import Hints
from cbr.files.reading import opened
from cbr.files.svg_map import Bounds
from cbr.registry import DEFAULT_DOMAIN
from cbr.schema import ImportOptions
from cbr.source import files_of
from cbr.store import imported_files, layers
from cbr.store.edition import require_room
from cbr.store.history import Entry
from cbr.store.settings import AREAS, STREETS

_EARTH = Bounds(-180, -90, 180, 90)
_POINTS_TRIED = 2_000


class ImportedAreas(NamedTuple):
    """A layer as it was stored, what the user should know of it, and its action."""

    layer: AreaLayer
    notes: list[str]
    entry: Entry


def import_streets(source: Source, db: Path, options: ImportOptions) -> tuple[Streets, Entry]:
    """Store street centrelines in a case base, which is made if there is none."""
    kind = _domain_of_base(source, db)
    if db.exists() and not options.replace:
        with CaseBase.open(db) as base:
            if base.view.layer is not None:
                raise StoreError(f"{db} has street centrelines already. Use --replace to swap them.")
    with opened(source, Hints(shapes="lines")) as file:
        table = file.table()
        options = file.completed(options)
        streets = require_centrelines(kind.list_reader()).read_streets(table, options)
    with _opened_or_new(db, kind) as base:
        entry = layers.write(base.view.database, STREETS, streets.tables, options.source)
    imported_files.remember(db, files_of(source))
    return streets._replace(notes=[*file.notes, *streets.notes]), entry


def import_areas(source: Source, db: Path, *, replace: bool) -> ImportedAreas:
    """Store a layer of areas under its file's name, or that of the file's layer which is named."""
    kind = _domain_of_base(source, db)
    if not isinstance(kind.list_reader(), CentrelineReader):
        raise InputError("Only a base of addresses takes areas.")
    name = layer_name(source.sheet or Path(str(source)).name)
    with opened(source, Hints(shapes="areas")) as file:
        table = file.table()
        options = file.completed(ImportOptions())
        layer, notes = read_areas(name, table, options.crs)
    with _opened_or_new(db, kind) as base:
        if name in base.view.area_actions and not replace:
            raise StoreError(f"{db} has the areas {name!r} already. Use --replace to swap them, or rename the file.")
        notes += _notes_on_coverage(layer, base.domain)
        entry = layers.write(base.view.database, AREAS, {name: layer.table}, options.source)
    imported_files.remember(db, files_of(source))
    return ImportedAreas(layer, [*file.notes, *notes], entry)


def _domain_of_base(source: Source, db: Path) -> type[Domain]:
    """Return the domain of a base, or of the one that will be made."""
    imported_files.require_two_files(source, db)
    if not db.exists():
        require_room(db, replace=False)
        return domain_type(DEFAULT_DOMAIN)
    with CaseBase.open(db) as base:
        return type(base.domain)


def _opened_or_new(db: Path, kind: type[Domain]) -> CaseBase:
    return CaseBase.open(db) if db.exists() else CaseBase.create(db, kind)


def _notes_on_coverage(layer: AreaLayer, domain: Domain) -> list[str]:
    """Say how much of the base lies in the areas, which shows a wrong file or a wrong coordinate system."""
    assert domain.locating is not None
    background = domain.locating.background(_EARTH)
    points = background.points if len(background.points) else background.pieces[:, :2]
    if not len(points):
        return ["The base has no coordinates or centrelines yet, and only a located row gets an area."]
    lon, lat = points[:: len(points) // _POINTS_TRIED + 1].T
    places = pl.DataFrame({"lon": lon, "lat": lat, "margin": np.zeros(len(lon))})
    why_none = layer.values_at(layer.naming_field, places)["why_none"]
    share_inside = 1 - (why_none == NO_AREA[OUTSIDE]).sum() / len(lon)
    if not share_inside:
        return [advised("None of the base's places lies in these areas.", "wrong_crs")]
    return [f"About {share_inside:.0%} of the base's places lie in these areas."]
