"""What a map shows of an address base."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
import polars as pl

from cbr.address import loading
from cbr.address.importing import centrelines
from cbr.address.index import entries
from cbr.address.index.case_points import PointKind
from cbr.advice import advised, count
from cbr.files.svg_map import Background, Bounds

if TYPE_CHECKING:
    from cbr.address.domain import Addresses

_IDS_NAMED = 5


@dataclass(frozen=True)
class AddressPlaces:
    """The list's points, and its centrelines if it has any."""

    domain: "Addresses"

    def points(self, ids: Sequence[str]) -> list[tuple[float, float] | None]:
        cases_by_id = self.domain.view.cases.find(ids)
        locations = self.domain.locator.locations_of(list(cases_by_id.values()))
        points_by_id = {case_id: place.point for case_id, place in zip(cases_by_id, locations, strict=True) if place}
        return [points_by_id.get(case_id) for case_id in ids]

    def background(self, bounds: Bounds) -> Background:
        view = self.domain.view
        all_points = view.cached("points", self._read_points)
        points = all_points[bounds.holds(all_points)]
        if view.layer is None:
            return Background(points)
        network, _ = loading.network_of(view)
        lines = network.lines
        south_west = np.minimum(lines.ends[:, :2], lines.ends[:, 2:])
        north_east = np.maximum(lines.ends[:, :2], lines.ends[:, 2:])
        is_shown = ((north_east >= bounds[:2]) & (south_west <= bounds[2:])).all(axis=1)
        names = network.line_names.gather(lines.line[is_shown])
        return Background(points, lines.ends[is_shown], names.to_list())

    def notes(self) -> list[str]:
        vocabulary = self.domain.finder.vocabulary
        reader = vocabulary.points
        outside_count = vocabulary.point_counts[PointKind.OUTSIDE_STATE]
        if reader is None:
            problem = f"No row will be located: {count(outside_count, 'point')} of the list lie outside its own state."
            return [advised(problem, "wrong_crs")] if outside_count else []
        notes = []
        if outside_count:
            notes.append(f"Points outside their own state locate nothing: {outside_count:,}.")
        stray_count = len(reader.stray_ids) + sum(vocabulary.count_by_cell[cell] for cell in reader.lonely_cells)
        if stray_count:
            examples = ", ".join(sorted(reader.stray_ids)[:_IDS_NAMED])
            such_as = f", such as that of id {examples}" if examples else ""
            notes.append(f"Points far from all their neighbours locate nothing: {stray_count:,}{such_as}.")
        return notes

    def streets_table(self) -> pl.DataFrame | None:
        lines = self.domain.view.layer_tables
        return centrelines.as_table(lines) if lines else None

    def _read_points(self) -> np.ndarray:
        """Return each of the list's points as a row of longitude and latitude."""
        index = self.domain.finder.index
        numbers = [np.zeros(0)]
        if index.vocabulary.points:
            numbers += [np.array(text.split(), dtype=float) for _, text in index.lookups.starting_with(entries.POINTS)]
        return np.concatenate(numbers).reshape(-1, 2)
