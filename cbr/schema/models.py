"""A pydantic model's annotations, put as the settings of a schema."""

import math
from datetime import date
from decimal import Decimal
from enum import Enum
from types import NoneType, UnionType
from typing import Annotated, Any, Literal, Union, get_args, get_origin

from pydantic import BaseModel
from pydantic.fields import FieldInfo

from cbr.errors import SchemaError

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
    fields = {name: _describe_field(name, info) for name, info in model.model_fields.items() if name != "id"}
    extra = model.model_config.get("json_schema_extra")
    return {"fields": fields, **(extra if isinstance(extra, dict) else {})}


def _describe_field(name: str, info: FieldInfo) -> dict[str, Any]:
    annotation: Any = info.annotation
    options = get_args(annotation) if get_origin(annotation) in (Union, UnionType) else (annotation,)
    annotation = next(option for option in options if option is not NoneType)
    if get_origin(annotation) is Annotated:
        annotation = get_args(annotation)[0]
    settings = _describe_type(annotation) | _describe_bounds(info)
    settings["required"] = info.is_required() and NoneType not in options
    settings |= info.json_schema_extra if isinstance(info.json_schema_extra, dict) else {}
    if "type" not in settings:
        raise SchemaError(
            f"The field {name!r} is a {annotation}, which has no field type. Name one in json_schema_extra."
        )
    return settings


def _describe_type(annotation: Any) -> dict[str, Any]:
    origin = get_origin(annotation) or annotation
    if origin is Literal:
        return {"type": "symbol", "values": [str(value) for value in get_args(annotation)]}
    if not isinstance(origin, type):
        return {}
    if issubclass(origin, Enum):
        return {"type": "symbol", "values": [str(member.value) for member in origin]}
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
