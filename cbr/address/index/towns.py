"""Which of the list's places a typed city could mean."""

from collections.abc import Sequence
from functools import cached_property

from rapidfuzz.distance import OSA
from rapidfuzz.process import extract

from cbr.address import faults
from cbr.address.parse.phrases import Words, name_words
from cbr.address.parse.vocabulary import DIRECTIONS, KINDS_OF_TOWN

# Words that set a village, a city or a part apart from the town of the same name.
_QUALIFIERS = frozenset(
    (*DIRECTIONS.values(), "CITY", "TOWN", "TOWNSHIP", "VILLAGE", "BOROUGH", "CENTER", "JUNCTION", "OF", "THE")
)


def town_name(text: str) -> str:
    """Return a town's name with its words in full."""
    return " ".join(name_words(tuple(text.replace(",", " ").split())))


def town_key(words: Words) -> str:
    """Return the form in which two spellings of a town's name are equal."""
    return "".join(name_words(words))


def core_name(words: Words) -> str:
    """Return a name without the words that only set one part of a town apart."""
    return "".join(word for word in words if word not in _QUALIFIERS)


class Towns:
    """The list's towns, each known by its `town_key`. `aliases` are other names, each with a town that it stands for.

    Attributes:
        names: each town's name by its key.
        most_words: the number of words in the longest name.
    """

    def __init__(self, names: Sequence[str], aliases: Sequence[tuple[str, str]] = ()) -> None:
        self.names: dict[str, str] = {}
        for name in names:
            self.names.setdefault(name.replace(" ", ""), name)
        self._keys = list(self.names)
        self._aliases: dict[str, dict[str, int]] = {}
        for alias, town in aliases:
            self._aliases.setdefault(alias.replace(" ", ""), {})[town] = faults.CITY_LEARNED
        all_names = [*self.names.values(), *(alias for alias, _ in aliases)]
        self.most_words = max((name.count(" ") + 1 for name in all_names), default=0)

    def with_aliases(self, aliases: Sequence[tuple[str, str]]) -> "Towns":
        """Return the same towns with other names for some."""
        return Towns(list(self.names.values()), aliases)

    def listed_key(self, name: str) -> str:
        """Return the key of the town with exactly this name, or a blank."""
        key = name.replace(" ", "")
        return key if key in self.names else ""

    def meant(self, typed: Words, *, thorough: bool) -> dict[str, int]:
        """Return each town that the words could name, with the faults."""
        words = name_words(typed)
        key = "".join(words)
        fault_by_town = dict.fromkeys(self._related(words), faults.CITY_RELATED) if thorough else {}
        fault_by_town |= self._aliases.get(key, {})
        if key in self.names:
            return fault_by_town | {key: 0}
        if key in self._by_bare_name:
            return fault_by_town | dict.fromkeys(self._by_bare_name[key], 0)
        if len(key) > 3:
            fault_by_town |= dict.fromkeys(self._misspelled(key, typed), faults.CITY_TYPO)
        if thorough and len(words) == 1 and len(key) > 1:
            fault_by_town |= dict.fromkeys(self._shortened(key), faults.CITY_TYPO)
        return fault_by_town

    def _related(self, words: Words) -> list[str]:
        """`NORTH ASHBY` and `ASHBY FALLS` are related to `ASHBY`."""
        beginnings = [words[:stop] for stop in range(1, len(words))]
        return [town for name in (words, *beginnings) for town in self._by_core.get(core_name(name), ())]

    def _misspelled(self, key: str, typed: Words) -> list[str]:
        without_first_word = "".join(typed[1:])
        towns = []
        for spelling in dict.fromkeys([key, "".join(typed)]):
            most_edits = 1 if len(spelling) < 8 else 2
            for town, edits, _ in extract(spelling, self._keys, scorer=OSA.distance, score_cutoff=most_edits):
                # A first word that is dropped whole is no typo: it may belong to the street.
                if OSA.distance(town, without_first_word) >= edits:
                    towns.append(town)
        return towns

    def _shortened(self, word: str) -> list[str]:
        """`PHILA`, or the initials `SLC`."""
        towns = []
        for town, name, initials in self._by_first_letter.get(word[0], ()):
            if word == initials or (len(word) > 2 and name.startswith(word)):
                towns.append(town)
        return towns

    @cached_property
    def _by_first_letter(self) -> dict[str, list[tuple[str, str, str]]]:
        groups: dict[str, list[tuple[str, str, str]]] = {}
        for town, name in self.names.items():
            initials = "".join(word[0] for word in name.split())
            groups.setdefault(name[0], []).append((town, name, initials))
        return groups

    @cached_property
    def _by_bare_name(self) -> dict[str, list[str]]:
        """The towns by the name that people use: `LOGAN` for `LOGAN CITY` and for `CITY OF LOGAN`."""
        groups: dict[str, list[str]] = {}
        for town, name in self.names.items():
            words = name.split()
            if words[0] in KINDS_OF_TOWN and words[1:2] == ["OF"]:
                groups.setdefault("".join(words[2:]), []).append(town)
            elif words[-1] in KINDS_OF_TOWN and len(words) > 1:
                groups.setdefault("".join(words[:-1]), []).append(town)
        return groups

    @cached_property
    def _by_core(self) -> dict[str, list[str]]:
        groups: dict[str, list[str]] = {}
        for town, name in self.names.items():
            core = core_name(tuple(name.split()))
            if core:
                groups.setdefault(core, []).append(town)
        return groups
