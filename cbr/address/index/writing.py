"""Writing the index: all of it from a list's cases, or just the streets on which some cases have changed."""

import json
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence

from cbr.address.index import entries
from cbr.address.index.buildings import stored_cases
from cbr.address.index.list_vocabulary import Fact, Facts, StoredVocabulary
from cbr.address.index.names import ListedName, has_name, name_lines
from cbr.address.index.street_entries import Case, StreetEntries, StreetWriter, type_spellings
from cbr.address.parse.phrases import local_types
from cbr.store.lookups import Lookups
from cbr.store.scratch import LineGroups

# Gives some columns of every case, as often as it is called.
CaseSource = Callable[[Sequence[str]], Iterable[Sequence[str | None]]]


def all_entries(columns: Sequence[str], rows_of: CaseSource) -> Iterator[tuple[str, str]]:
    """Yield the key and the text of every entry. The cases are sorted on disk, and held one street at a time."""
    street_types = type_spellings({street_type for (street_type,) in rows_of(["street_type"])})
    writer = StreetWriter(columns, street_types)
    facts: Facts = Counter((Fact.TYPE, word) for word in street_types)
    first_names: dict[str, tuple[str, ListedName]] = {}

    with LineGroups() as cases_by_street, LineGroups() as shared_entries:
        cases = (dict(zip(columns, row, strict=True)) for row in rows_of(columns))
        cases_by_street.add((writer.street_key(case), writer.stored(case)) for case in cases)
        for street_key, street_cases in cases_by_street.groups():
            if not street_key:
                continue
            street = writer.entries(street_key, street_cases)
            yield from street.texts.items()
            shared_entries.add(street.lines)
            facts.update(street.facts)
            for spelling, name in street.names:
                # Where streets share a name, it is filed as the first of them writes it.
                if name.key not in first_names or spelling < first_names[name.key][0]:
                    first_names[name.key] = (spelling, name)
        for _, name in first_names.values():
            shared_entries.add(name_lines(name))
        for key, lines in shared_entries.groups():
            yield key, _joined(lines)
    yield entries.VOCABULARY, StoredVocabulary(columns, facts).text()


def changed_entries(lookups: Lookups, changed_cases: Mapping[str, Case | None]) -> dict[str, str] | None:
    """Return the new text of each entry that some changed cases touch. A case that is gone is given as None.

    Return None if all must be written anew, since a new spelling of a type changes how other streets are read.
    """
    vocabulary = StoredVocabulary.read(lookups.text(entries.VOCABULARY))
    old_types = set(vocabulary.counts(Fact.TYPE))
    cases = [case for case in changed_cases.values() if case]
    if local_types(old_types | type_spellings(case["street_type"] for case in cases)) != local_types(old_types):
        return None

    writer = StreetWriter(vocabulary.columns, old_types)
    added_by_street: dict[str, list[str]] = {key: [] for key in _streets_of(lookups, changed_cases)}
    for case in cases:
        added_by_street.setdefault(writer.street_key(case), []).append(writer.stored(case))
    added_by_street.pop("", None)

    edits = _Edits(lookups, vocabulary)
    for street_key, added in added_by_street.items():
        blocks = lookups.starting_with(f"{entries.BLOCK}{street_key} ")
        before = [stored for _, block in blocks for stored in stored_cases(block)]
        unchanged = [stored for stored in before if json.loads(stored)[0] not in changed_cases]
        edits.replace(writer.entries(street_key, before), writer.entries(street_key, unchanged + added))
    return edits.texts()


def _streets_of(lookups: Lookups, case_ids: Iterable[str]) -> Iterator[str]:
    """Yield the keys of the streets on which the index may have these cases."""
    for case_id in case_ids:
        key, line_start = entries.id_entry(case_id)
        for line in lookups.lines(key):
            if line.startswith(line_start):
                yield line.removeprefix(line_start)


class _Edits:
    """Collects what some changed streets take out of the index, and what they put in."""

    def __init__(self, lookups: Lookups, vocabulary: StoredVocabulary) -> None:
        self._lookups = lookups
        self._vocabulary = vocabulary
        self._facts = vocabulary.facts.copy()
        self._own_texts: dict[str, str] = {}
        self._line_changes: Counter[tuple[str, str]] = Counter()
        self._names: dict[str, ListedName] = {}

    def replace(self, old: StreetEntries, new: StreetEntries) -> None:
        for key in old.texts.keys() | new.texts.keys():
            if old.texts.get(key) != new.texts.get(key):
                self._own_texts[key] = new.texts.get(key, "")
        self._line_changes.update(new.lines)
        self._line_changes.subtract(old.lines)
        self._facts.update(new.facts)
        self._facts.subtract(old.facts)
        # A name that no street has any more may stay, as it leads to no street.
        for _, name in new.names:
            self._names.setdefault(name.key, name)

    def texts(self) -> dict[str, str]:
        line_changes = self._line_changes.copy()
        for name in self._names.values():
            if not has_name(self._lookups, name.key):
                line_changes.update(name_lines(name))
        lines_by_key: dict[str, Counter[str]] = {}
        for (key, line), change in line_changes.items():
            if not change:
                continue
            if key not in lines_by_key:
                lines_by_key[key] = Counter(self._lookups.lines(key))
            lines_by_key[key][line] += change

        texts = self._own_texts | {key: _joined(lines.elements()) for key, lines in lines_by_key.items()}
        if self._facts != self._vocabulary.facts:
            texts[entries.VOCABULARY] = StoredVocabulary(self._vocabulary.columns, self._facts).text()
        return texts


def _joined(lines: Iterable[str]) -> str:
    return "\n".join(sorted(lines))
