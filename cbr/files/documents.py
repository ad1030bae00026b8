"""Parsing JSON and YAML with nothing lost, and finding the records in a document."""

import json
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, NamedTuple

from cbr.errors import InputError
from cbr.files.formats import MAX_DEPTH

if TYPE_CHECKING:
    import yaml

Record = dict[str, object]
_YAML_NULLS = ("", "~", "null")
# Keys that usually hold a document's records, and so are not taken for ids.
_WRAPPER_KEYS = {"cases", "casebase", "data", "entries", "items", "records", "result", "results", "rows"}


class RecordList(NamedTuple):
    """A document's records, and the keys that lead to them."""

    keys: tuple[str, ...]
    records: Sequence[object]

    @property
    def place(self) -> str:
        """The keys as a dotted name, such as `result.records`."""
        return ".".join(self.keys)


def parse_json(text: str) -> object:
    """Return the value of a JSON text. A repeated key is refused, and bad syntax raises `json.JSONDecodeError`."""
    try:
        return _JSON_DECODER.decode(text)
    except RecursionError:
        raise _too_deep() from None
    except (json.JSONDecodeError, InputError):
        raise
    except ValueError:
        raise InputError("it holds a number with thousands of digits. Put it in quotation marks") from None


def parse_yaml(text: str) -> object:
    """Return the value of a YAML text, with every scalar as text or None.

    YAML's own types would turn the country `no` into false, and 0123 into 83.
    """
    import yaml

    events = yaml.parse(text, yaml.BaseLoader)
    try:
        documents = [_yaml_value(event, events, 1) for event in events if isinstance(event, yaml.NodeEvent)]
    except yaml.YAMLError as error:
        raise InputError(f"it is no valid YAML: {' '.join(str(error).split())}") from None
    if len(documents) > 1:
        raise InputError("it holds several YAML documents. Write the records as one list")
    return documents[0] if documents else None


def require_shallow(value: object) -> None:
    """Refuse lists and mappings that are nested beyond the limit."""
    level = [value]
    for _ in range(MAX_DEPTH + 1):
        containers = [member for member in level if isinstance(member, dict | list)]
        if not containers:
            return
        level = []
        for container in containers:
            level += container.values() if isinstance(container, dict) else container
    raise _too_deep()


def find_records(document: object) -> RecordList:
    """Return the records of a list or of a mapping by id, at the top of a document or under a key such as `cases`.

    A mapping that holds neither is itself the one record.
    """
    if isinstance(document, list):
        return RecordList((), document)
    if not isinstance(document, dict):
        raise InputError("it holds no list of records")
    candidates = _record_lists(document, ())
    if len(candidates) > 1:
        candidates = [candidate for candidate in candidates if _is_wrapper(candidate.keys[-1])] or candidates
    if len(candidates) > 1:
        places = ", ".join(repr(candidate.place) for candidate in candidates[:5])
        raise InputError(f"it holds several lists of records, under {places}. Save the one to read as its own file")
    if candidates:
        return candidates[0]
    return RecordList((), _with_ids(document) if _holds_only_mappings(document) else [document])


def _record_lists(value: object, keys: tuple[str, ...]) -> list[RecordList]:
    """Return every list of records and every mapping by id in a value, which stands under `keys`."""
    is_wrapped = bool(keys) and _is_wrapper(keys[-1])
    if isinstance(value, list):
        holds_records = isinstance(value[0], dict) if value else is_wrapped
        return [RecordList(keys, value)] if holds_records else []
    if not isinstance(value, dict) or not value:
        return []
    may_be_by_id = _holds_only_mappings(value)
    if may_be_by_id and _share_a_field(value) and not any(map(_is_wrapper, value)):
        return [RecordList(keys, _with_ids(value))]
    inner_lists = []
    for key, member in value.items():
        inner_lists += _record_lists(member, (*keys, key))
    if not inner_lists and may_be_by_id and (is_wrapped or _share_a_field(value)):
        return [RecordList(keys, _with_ids(value))]
    return inner_lists


def _is_wrapper(key: str) -> bool:
    return key.lower() in _WRAPPER_KEYS


def _holds_only_mappings(mapping: Record) -> bool:
    return all(isinstance(member, dict) for member in mapping.values())


def _share_a_field(records_by_id: dict[str, Record]) -> bool:
    names = [name for record in records_by_id.values() for name in record]
    return len(set(names)) < len(names)


def _with_ids(records_by_id: dict[str, Record]) -> list[Record]:
    return [{"id": key, **record} for key, record in records_by_id.items()]


def _mapping(pairs: list[tuple[str, object]]) -> Record:
    """Return the pairs as a mapping. A parser would keep only the last value of a repeated key, so that is refused."""
    mapping = dict(pairs)
    if len(mapping) == len(pairs):
        return mapping
    seen = set()
    for key, value in pairs:
        if value != mapping[key] or (key in seen and isinstance(value, dict)):
            raise InputError(f"the id or key {key[:60]!r} is used twice in one mapping. Rename or remove one")
        seen.add(key)
    return mapping


def _yaml_value(first: "yaml.Event", events: "Iterator[yaml.Event]", depth: int) -> object:
    """Return the value that begins with the event `first`, and consume its other events."""
    import yaml

    if isinstance(first, yaml.AliasEvent):
        raise InputError("it uses aliases, which are not read. Write the values out")
    if isinstance(first, yaml.ScalarEvent):
        return None if first.value in _YAML_NULLS else first.value
    if depth > MAX_DEPTH:
        raise _too_deep()
    members = []
    pairs = []
    for event in events:
        if isinstance(event, yaml.CollectionEndEvent):
            break
        if isinstance(first, yaml.SequenceStartEvent):
            members.append(_yaml_value(event, events, depth + 1))
        elif isinstance(event, yaml.ScalarEvent):
            pairs.append((event.value, _yaml_value(next(events), events, depth + 1)))
        else:
            raise InputError("it has a key that is a list, a mapping or an alias. Write each key as text")
    return members if isinstance(first, yaml.SequenceStartEvent) else _mapping(pairs)


def _too_deep() -> InputError:
    return InputError(f"its values are nested deeper than the limit of {MAX_DEPTH} levels")


_JSON_DECODER = json.JSONDecoder(object_pairs_hook=_mapping)
