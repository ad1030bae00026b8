"""A pydantic model's annotations, put as the settings of a schema."""

import math
from collections.abc import Iterable
from datetime import date
from decimal import Decimal
from difflib import get_close_matches
from enum import Enum
from types import NoneType, UnionType
from typing import Annotated, Literal, Union, get_args, get_origin

from pydantic import BaseModel
from pydantic.fields import FieldInfo

from cbr.errors import SchemaError
from cbr.schema.fields import Field, Settings
from cbr.schema.nesting import flat_settings
from cbr.schema.python_types import python_type
from cbr.schema.values import as_text

_JSON_SCHEMA_KEYS = ("examples", "example", "title", "description", "format", "default", "deprecated")
_JSON_TYPES = ("string", "integer", "array", "object")
# `bool` stands before `int`, of which it is a subclass.
_FIELD_TYPES: dict[type | tuple[type, ...], str] = {
    bool: "boolean",
    (int, float, Decimal): "number",
    str: "text",
    date: "date",
    (set, frozenset, list): "set",
    tuple: "point",
}
# pydantic's rule, and its setting. An open bound becomes the next float in the direction given.
_BOUNDS = (("ge", "minimum", None), ("gt", "minimum", math.inf), ("le", "maximum", None), ("lt", "maximum", -math.inf))


def describe_model(model: type[BaseModel]) -> Settings:
    """Return a pydantic model as a schema's settings.

    Settings beyond the annotations go in `json_schema_extra`, of a field or of the model's config.
    """
    extra = model.model_config.get("json_schema_extra")
    settings = _settings_among(extra, ("target", "carried", "joined", "domain", "aggregate"))
    not_fields = ("id", *settings.get("carried", ()))
    fields = {name: _describe_field(name, info) for name, info in model.model_fields.items() if name not in not_fields}
    return {"fields": fields, **settings}


def _settings_among(extra: object, setting_names: Iterable[str]) -> Settings:
    """Leave out what is meant for other tools. A near miss of a setting stays, to be reported as a slip."""
    if not isinstance(extra, dict):
        return {}
    names = list(setting_names)
    return {
        key: value
        for key, value in extra.items()
        if key not in _JSON_SCHEMA_KEYS and get_close_matches(key, names, cutoff=0.8)
    }


def _describe_field(name: str, info: FieldInfo, enclosing: tuple[type, ...] = ()) -> Settings:
    """Return one field's settings, or a group of them for a nested model. `enclosing` are the models around it."""
    is_union = get_origin(info.annotation) in (Union, UnionType)
    options = get_args(info.annotation) if is_union else (info.annotation,)
    is_required = info.is_required() and NoneType not in options
    annotation = next(option for option in options if option is not NoneType)
    if get_origin(annotation) is Annotated:
        annotation = get_args(annotation)[0]
    if isinstance(annotation, type) and issubclass(annotation, BaseModel):
        return _describe_group(name, annotation, is_required, enclosing)
    extra = _settings_among(info.json_schema_extra, Field.model_fields)
    # JSON Schema has types of its own.
    if extra.get("type") in _JSON_TYPES:
        del extra["type"]
    settings = _describe_type(annotation) | _describe_bounds(info) | {"required": is_required} | extra
    if "type" not in settings:
        raise SchemaError(
            f"The field {name!r} is a {annotation}, which has no field type. Name one in json_schema_extra."
        )
    return settings


def _describe_group(name: str, model: type[BaseModel], is_required: bool, enclosing: tuple[type, ...]) -> Settings:
    if model in enclosing:
        raise SchemaError(f"The field {name!r} holds its own model, so its fields would have no end.")
    group = {part: _describe_field(part, info, (*enclosing, model)) for part, info in model.model_fields.items()}
    if is_required:
        return group
    return {part: settings | {"required": False} for part, settings in flat_settings(group).items()}


def _describe_type(annotation: object) -> Settings:
    origin = get_origin(annotation) or annotation
    if origin is Literal:
        options = get_args(annotation)
        python_types = {python_type(type(option)) for option in options}
        common_type = python_types.pop() if len(python_types) == 1 else None
        return {"type": "symbol", "values": [as_text(option) for option in options], "python_type": common_type}
    if not isinstance(origin, type):
        return {}
    if issubclass(origin, Enum):
        values = [str(member.value) for member in origin]
        return {"type": "symbol", "values": values, "python_type": python_type(origin)}
    for classes, field_type in _FIELD_TYPES.items():
        if issubclass(origin, classes):
            return {"type": field_type}
    return {}


def _describe_bounds(info: FieldInfo) -> Settings:
    bounds = {}
    for constraint in info.metadata:
        for rule, setting, inward in _BOUNDS:
            bound = getattr(constraint, rule, None)
            if isinstance(bound, int | float):
                bounds[setting] = bound if inward is None else math.nextafter(bound, inward)
    return bounds
