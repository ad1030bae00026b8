"""Which of the list's places a typed city could mean."""

from collections.abc import Sequence
from functools import cached_property

from rapidfuzz.distance import OSA
from rapidfuzz.process import extract, extractOne

from cbr.address import faults
from cbr.address.parse.phrases import Words, name_word, name_words
from cbr.address.parse.vocabulary import DIRECTIONS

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
    """The list's towns, each with a code. `aliases` are other names, each with the towns that it stands for."""

    def __init__(self, names: list[str], aliases: Sequence[tuple[str, int]] = ()) -> None:
        self.names, self._all_names = names, [*names, *(name for name, _ in aliases)]
        self._aliases: dict[str, dict[int, int]] = {}
        for name, town in aliases:
            self._aliases.setdefault(name.replace(" ", ""), {})[town] = faults.CITY_LEARNED
        self._keys = [name.replace(" ", "") for name in names]
        self.codes = {key: code for code, key in enumerate(self._keys)}
        self.most_words = max((name.count(" ") + 1 for name in self._all_names), default=0)

    def code(self, name: str) -> int:
        """Return the code of the town with exactly this name, or -1."""
        return self.codes.get(name.replace(" ", ""), -1)

    def meant(self, typed: Words, *, thorough: bool) -> dict[int, int]:
        """The faults for each place that the words could name."""
        words = name_words(typed)
        key = "".join(words)
        is_listed = key in self.codes
        found: dict[int, int] = {}
        if thorough:
            cores = [core_name(words), *(core_name(words[:stop]) for stop in range(1, len(words)))]
            found = {code: faults.CITY_RELATED for core in cores for code in self._by_core.get(core, ())}
        found |= self._aliases.get(key, {})
        if is_listed:
            return found | {self.codes[key]: 0}
        if len(key) > 3:
            for spelling in {key, "".join(typed)}:
                most = 1 if len(spelling) < 8 else 2
                for name, edits, code in extract(spelling, self._keys, scorer=OSA.distance, score_cutoff=most):
                    # A first word that is dropped whole is no typo: it may belong to the street.
                    if OSA.distance(name, "".join(typed[1:])) >= edits:
                        found[code] = faults.CITY_TYPO
        if thorough and len(words) == 1 and len(key) > 1:
            found |= dict.fromkeys(self._shortened(key), faults.CITY_TYPO)
        return found

    def could_hold(self, word: str) -> bool:
        """Whether a word could be part of a typed city."""
        if word in self._pieces or name_word(word, "", "-") in self._words or name_word(word, "", "") in self._words:
            return True
        most = 1 if len(word) < 8 else 2
        return len(word) > 3 and bool(extractOne(word, self._spellings, scorer=OSA.distance, score_cutoff=most))

    @cached_property
    def starts(self) -> set[str]:
        """Every beginning of a town's name or of one of its words."""
        return {name[:at] for name in self._spellings for at in range(1, len(name))}

    @cached_property
    def ends(self) -> set[str]:
        """Every end of a town's name or of one of its words."""
        return {name[at:] for name in self._spellings for at in range(1, len(name))}

    @cached_property
    def _words(self) -> set[str]:
        return {word for name in self._all_names for word in name.split()} | self._aliases.keys()

    @cached_property
    def _spellings(self) -> list[str]:
        return sorted({*self._keys, *self._words})

    @cached_property
    def _pieces(self) -> set[str]:
        initials = {"".join(word[0] for word in name.split()) for name in self.names if " " in name}
        return initials | {name[:stop] for name in self._keys for stop in range(3, len(name))}

    def _shortened(self, word: str) -> list[int]:
        """`PHILA`, or the initials `SLC`."""
        return [
            code
            for code, name in enumerate(self.names)
            if name[0] == word[0]
            and (len(word) > 2 and name.startswith(word) or word == "".join(part[0] for part in name.split()))
        ]

    @cached_property
    def _by_core(self) -> dict[str, list[int]]:
        groups: dict[str, list[int]] = {}
        for code, name in enumerate(self.names):
            if core := core_name(tuple(name.split())):
                groups.setdefault(core, []).append(code)
        return groups
