"""A pydantic model's annotations, put as the settings of a schema."""

import math
from collections.abc import Iterable
from datetime import date
from decimal import Decimal
from difflib import get_close_matches
from enum import Enum
from types import NoneType, UnionType
from typing import Annotated, Any, Literal, Union, get_args, get_origin

from pydantic import BaseModel
from pydantic.fields import FieldInfo

from cbr.errors import SchemaError
from cbr.schema.fields import Field
from cbr.schema.nesting import flat_settings
from cbr.schema.python_types import python_type
from cbr.schema.values import as_text

_JSON_SCHEMA = ("examples", "example", "title", "description", "format", "default", "deprecated")
_JSON_TYPES = ("string", "integer", "array", "object")
# `bool` stands before `int`, of which it is a subclass.
_TYPES: dict[Any, str] = {
    bool: "boolean",
    (int, float, Decimal): "number",
    str: "text",
    date: "date",
    (set, frozenset, list): "set",
    tuple: "point",
}


def describe_model(model: type[BaseModel]) -> dict[str, Any]:
    """Return a pydantic model as a schema's settings.

    Settings beyond the annotations go in `json_schema_extra`, of a field or of the model's config.
    """
    extra = model.model_config.get("json_schema_extra")
    settings = _ours(extra, ("target", "carried", "joined", "domain", "aggregate"))
    carried = settings.get("carried", ())
    fields = {
        name: _describe_field(name, info) for name, info in model.model_fields.items() if name not in ("id", *carried)
    }
    return {"fields": fields, **settings}


def _ours(extra: Any, settings: Iterable[str]) -> dict[str, Any]:
    """Leave out what is meant for other tools. A near miss of a setting stays, to be reported as a slip."""
    names = list(settings)
    given = extra if isinstance(extra, dict) else {}
    return {
        key: value
        for key, value in given.items()
        if key not in _JSON_SCHEMA and get_close_matches(key, names, cutoff=0.8)
    }


def _describe_field(name: str, info: FieldInfo, within: tuple[type, ...] = ()) -> dict[str, Any]:
    annotation: Any = info.annotation
    options = get_args(annotation) if get_origin(annotation) in (Union, UnionType) else (annotation,)
    annotation = next(option for option in options if option is not NoneType)
    if get_origin(annotation) is Annotated:
        annotation = get_args(annotation)[0]
    if isinstance(annotation, type) and issubclass(annotation, BaseModel):
        is_required = info.is_required() and NoneType not in options
        return _describe_group(name, annotation, is_required, within)
    settings = _describe_type(annotation) | _describe_bounds(info)
    settings["required"] = info.is_required() and NoneType not in options
    extra = _ours(info.json_schema_extra, Field.model_fields)
    # JSON Schema has types of its own.
    settings |= {key: value for key, value in extra.items() if key != "type" or value not in _JSON_TYPES}
    if "type" not in settings:
        raise SchemaError(
            f"The field {name!r} is a {annotation}, which has no field type. Name one in json_schema_extra."
        )
    return settings


def _describe_group(name: str, model: type[BaseModel], is_required: bool, within: tuple[type, ...]) -> dict[str, Any]:
    if model in within:
        raise SchemaError(f"The field {name!r} holds its own model, so its fields would have no end.")
    group = {own: _describe_field(own, info, (*within, model)) for own, info in model.model_fields.items()}
    return group if is_required else {own: part | {"required": False} for own, part in flat_settings(group).items()}


def _describe_type(annotation: Any) -> dict[str, Any]:
    origin = get_origin(annotation) or annotation
    if origin is Literal:
        kinds = {python_type(type(value)) for value in get_args(annotation)}
        values = [as_text(value) for value in get_args(annotation)]
        return {"type": "symbol", "values": values, "python_type": kinds.pop() if len(kinds) == 1 else None}
    if not isinstance(origin, type):
        return {}
    if issubclass(origin, Enum):
        return {
            "type": "symbol",
            "values": [str(member.value) for member in origin],
            "python_type": python_type(origin),
        }
    return next(({"type": name} for classes, name in _TYPES.items() if issubclass(origin, classes)), {})


def _describe_bounds(info: FieldInfo) -> dict[str, Any]:
    bounds = {}
    for constraint in info.metadata:
        for rule, setting, open_toward in (
            ("ge", "minimum", None),
            ("gt", "minimum", math.inf),
            ("le", "maximum", None),
            ("lt", "maximum", -math.inf),
        ):
            if isinstance(bound := getattr(constraint, rule, None), int | float):
                bounds[setting] = bound if open_toward is None else math.nextafter(bound, open_toward)
    return bounds
