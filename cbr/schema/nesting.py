"""Nested values as fields with dotted names, such as `engine.power`."""

from collections.abc import Callable, Collection, Mapping
from typing import Any

from pydantic import BaseModel


def flattened(
    row: Mapping[Any, Any], is_opened: Callable[[str], bool] = lambda _: True, start: str = ""
) -> dict[str, Any]:
    """Return a row with the values of its nested mappings and models as its own."""
    flat: dict[str, Any] = {}
    for key, value in row.items():
        name = f"{start}{key}" if start else key
        if isinstance(value, Mapping | BaseModel) and is_opened(name):
            flat |= flattened(dict(value), is_opened, f"{name}.")
        else:
            flat[name] = value
    return flat


def parents_of(names: Collection[str]) -> set[str]:
    """Return the names that hold dotted ones, and are no column themselves."""
    return {name[:at] for name in names for at, mark in enumerate(name) if mark == "."} - set(names)


def flat_settings(fields: Any) -> Any:
    """Return a schema's fields with each group, such as `[fields.engine.power]`, as dotted names."""
    if not isinstance(fields, Mapping):
        return fields
    flat: dict[str, Any] = {}
    for name, own in fields.items():
        is_group = isinstance(own, Mapping) and own and all(isinstance(part, Mapping) for part in own.values())
        is_group = is_group and not own.keys() <= {"measure", "table", "parents"}
        flat |= {f"{name}.{key}": part for key, part in flat_settings(own).items()} if is_group else {name: own}
    return flat
