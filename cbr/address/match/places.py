"""How well the typed city, state and ZIP fit the place of a street's segment."""

from collections.abc import Mapping
from typing import NamedTuple

from cbr.address import faults
from cbr.address.index.list_vocabulary import ListVocabulary
from cbr.address.index.streets import ListedPlace, Segment, Street
from cbr.address.match.readings import Place
from cbr.address.match.rules import PLACE, ListedRule, Rules


class Fit(NamedTuple):
    """The faults of a typed place against a listed one, and the rule that was used, if any."""

    faults: int
    rule: ListedRule | None = None


class TypedPlace:
    """One typed city, state and ZIP, with the list's towns that it could mean.

    Attributes:
        towns: how the city fits each town that it could name, by its spelling or by a rule.
        towns_of_zip: the rule by which the ZIP stands for each of some towns.
    """

    def __init__(
        self,
        place: Place,
        zip_code: str,
        fault_by_town: Mapping[str, int],
        rules: Rules,
        vocabulary: ListVocabulary,
        *,
        is_inside_by_file: bool,
    ) -> None:
        self.state = place.state
        self.zip = zip_code
        self.towns = _with_city_rules(fault_by_town, rules.for_city(place.city))
        self.towns_of_zip = {rule.town: rule for rule in reversed(rules.for_zip(zip_code))}
        self._is_listed_zip = zip_code in vocabulary.zips
        self._other_town_fault = 0
        if place.city:
            is_listed_city = any(fault != faults.CITY_RELATED for fault in fault_by_town.values())
            self._other_town_fault = faults.CITY_OTHER if is_listed_city else faults.CITY_UNKNOWN
        self._is_in_area = is_inside_by_file or bool(self.towns) or not vocabulary.towns.names
        self._likely_towns = self._rank_towns()
        self._fits: dict[ListedPlace, Fit] = {}

    def fit(self, listed: ListedPlace) -> Fit:
        """Return how it fits a listed place."""
        fit = self._fits.get(listed)
        if fit is None:
            fit = self._compare(listed)
            self._fits[listed] = fit
        return fit

    def likely_segments(self, street: Street) -> list[Segment]:
        """Return where on a street the typed address would lie: by its ZIP, and by its city. Either may be unknown."""
        segments = []
        if self.zip in street.segment_by_zip:
            segments.append(street.segment_by_zip[self.zip])
        for town in self._likely_towns:
            if town in street.segment_by_town:
                segments.append(street.segment_by_town[town])
                break
        return segments

    def _rank_towns(self) -> list[str]:
        """Return the likeliest town, and after it those that the file has tied to the city or to the ZIP."""

        def rank(town: str) -> tuple[bool, float, bool]:
            found, rule = self.towns[town]
            return found != faults.CITY_RULE, faults.DEFAULT_COSTS[found], rule is not None

        likeliest = [min(self.towns, key=rank)] if self.towns else []
        learned = [town for town, fit in self.towns.items() if fit.faults == faults.CITY_LEARNED]
        return [*likeliest, *learned, *sorted(self.towns_of_zip)]

    def _compare(self, listed: ListedPlace) -> Fit:
        town_fits = [self.towns[town] for town in (listed.town, listed.alt_town) if town in self.towns]
        town_fit = min(town_fits, key=lambda fit: fit.faults, default=None)
        zip_agrees = bool(self.zip) and self.zip == listed.zip
        zip_differs = bool(self.zip and listed.zip) and not zip_agrees
        found, rule = town_fit or Fit(0)

        # A learned ZIP stands in for a city that is missing or unknown, and never overrules a known one.
        zip_rule = self.towns_of_zip.get(listed.town)
        if zip_rule and (not self.towns or (zip_differs and town_fit)):
            found |= faults.ZIP_LEARNED
            rule = rule or zip_rule
            zip_agrees = True
            zip_differs = False
        elif self.towns_of_zip and not self.towns:
            zip_differs = True

        if not town_fit and self._other_town_fault:
            found |= self._fault_of_other_city(listed, zip_agrees)
        if self.state and listed.state and self.state != listed.state:
            found |= faults.STATE_WRONG
        if zip_differs:
            found |= faults.ZIP_WRONG
        if zip_differs and not town_fit and not self._is_listed_zip:
            found |= faults.ZIP_FOREIGN
        return Fit(found, rule)

    def _fault_of_other_city(self, listed: ListedPlace, zip_agrees: bool) -> int:
        """Return the fault of a typed city that does not name a place's town."""
        if listed.town:
            return faults.CITY_BY_ZIP if zip_agrees else self._other_town_fault
        if zip_agrees:
            return 0
        # A row with no town lies somewhere in the list's area, and not in every town.
        return faults.CITY_UNVERIFIED if self._is_in_area else faults.CITY_UNKNOWN


def _with_city_rules(fault_by_town: Mapping[str, int], rules: list[ListedRule]) -> dict[str, Fit]:
    """Return how a city fits each town. A rule that only suggests, or that repeats the spelling, adds only a town."""
    fits = {town: Fit(fault) for town, fault in fault_by_town.items()}
    for rule in rules:
        repeats_spelling = rule.taught.kind == PLACE and fault_by_town.get(rule.town) in (0, faults.CITY_TYPO)
        if rule.town not in fits or not (rule.only_suggests or repeats_spelling):
            fits[rule.town] = Fit(rule.faults, rule)
    return fits
