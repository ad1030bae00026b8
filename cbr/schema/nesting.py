"""Nested values as fields with dotted names, such as `engine.power`."""

from collections.abc import Callable, Collection, Mapping
from typing import Any

from pydantic import BaseModel

# The settings of a field that are mappings themselves.
_MAPPING_SETTINGS = {"measure", "table", "parents"}


def flattened(
    row: Mapping[Any, object], is_opened: Callable[[str], bool] = lambda _: True, prefix: str = ""
) -> dict[str, Any]:
    """Return `{"engine": {"power": 9}}` as `{"engine.power": 9}`. `is_opened` says which names to unnest."""
    flat: dict[str, Any] = {}
    for key, value in row.items():
        name = f"{prefix}{key}" if prefix else key
        if isinstance(value, Mapping | BaseModel) and is_opened(name):
            flat |= flattened(dict(value), is_opened, f"{name}.")
        else:
            flat[name] = value
    return flat


def parents_of(names: Collection[str]) -> set[str]:
    """Return the groups that hold dotted names and are no column themselves: `a` and `a.b` for `a.b.c`."""
    parents = set()
    for name in names:
        parts = name.split(".")
        parents |= {".".join(parts[:depth]) for depth in range(1, len(parts))}
    return parents - set(names)


def flat_settings(fields: Any) -> Any:
    """Return a schema's fields with each group, such as `[fields.engine.power]`, as dotted names.

    What is no mapping stays as it is, for the schema's checks to report.
    """
    if not isinstance(fields, Mapping):
        return fields
    flat: dict[str, Any] = {}
    for name, settings in fields.items():
        if _is_group(settings):
            flat |= {f"{name}.{part}": inner for part, inner in flat_settings(settings).items()}
        else:
            flat[name] = settings
    return flat


def _is_group(settings: object) -> bool:
    if not isinstance(settings, Mapping) or settings.keys() <= _MAPPING_SETTINGS:
        return False
    return all(isinstance(part, Mapping) for part in settings.values())
