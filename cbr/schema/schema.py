"""A case base's schema, from TOML, a mapping or a pydantic model."""

import tomllib
from collections.abc import Mapping
from os import PathLike
from pathlib import Path
from typing import Any, Literal, Self, TypeAlias

import pydantic

from cbr.errors import SchemaError, unknown
from cbr.schema.fields import IDENTIFYING, Field, Settings, Weight
from cbr.schema.models import describe_model
from cbr.schema.nesting import flat_settings
from cbr.schema.values import CONVERTED

KEY = "id"
RESERVED_PREFIX = "cbr_"
SchemaSource: TypeAlias = "Schema | str | PathLike[str] | Mapping[str, Any] | type[pydantic.BaseModel]"


class Schema(pydantic.BaseModel):
    """The fields of a case, which of them is the solution, and which columns are only carried along."""

    model_config = pydantic.ConfigDict(frozen=True, extra="forbid")

    fields: dict[str, Field]
    target: str | None = None
    carried: tuple[str, ...] = ()
    joined: Weight = 0
    domain: str | None = None
    carried_types: dict[str, str] = {}
    other_targets: tuple[str, ...] = ()
    aggregate: Literal["mean", "min", "max"] = "mean"

    @property
    def compared(self) -> dict[str, Field]:
        """The fields that count in the similarity."""
        return {name: field for name, field in self.fields.items() if name not in self.targets}

    @property
    def targets(self) -> tuple[str, ...]:
        """All the fields to predict, `target` first."""
        return () if self.target is None else (self.target, *self.other_targets)

    @property
    def columns(self) -> list[str]:
        """The id, the fields and the carried columns."""
        return [KEY, *self.fields, *self.carried]

    @property
    def identifies(self) -> bool:
        """Whether it has fields that tell who a case is, such as a name or a phone."""
        return any(field.type in IDENTIFYING for field in self.compared.values())

    @property
    def predicts_number(self) -> bool:
        """Whether the target is a number."""
        return self.target is not None and self.fields[self.target].type == "number"

    @property
    def title(self) -> str | None:
        """The weightiest text field, which says what a case is called."""
        texts = [name for name, field in self.compared.items() if field.type == "text"]
        return max(texts, key=lambda name: self.fields[name].weight, default=None)

    @property
    def has_text_target(self) -> bool:
        """Whether the solution is a text, such as the answer to a question."""
        return self.target is not None and self.fields[self.target].type == "text"

    @property
    def converted(self) -> list[str]:
        """The columns whose Python values differ from their stored ones."""
        fields = [name for name, field in self.fields.items() if field.type in CONVERTED or field.python_type]
        return [*fields, *self.carried_types]

    @classmethod
    def load(cls, source: SchemaSource) -> "Schema":
        """Read a schema, and report all that is wrong with it at once."""
        if isinstance(source, Schema):
            return source
        if isinstance(source, type) and issubclass(source, pydantic.BaseModel):
            settings = describe_model(source)
            origin = f"The schema {source.__name__}"
        elif isinstance(source, Mapping):
            settings = dict(source)
            origin = "The schema"
        else:
            settings = _read_toml(Path(source))
            origin = f"The schema {source}"
        try:
            return cls.model_validate(settings)
        except pydantic.ValidationError as error:
            faults = "".join(f"\n  {_describe_fault(fault)}" for fault in error.errors())
            raise SchemaError(f"{origin} is wrong:{faults}") from None

    @classmethod
    def stored(cls, text: str) -> "Schema":
        """Read the schema of a case base, which may name measures that this process lacks."""
        return cls.model_validate_json(text, context="stored")

    def changed(self, **settings: object) -> "Schema":
        """Return a copy with these settings, checked again."""
        return self.load(self.model_dump() | settings)

    def to_toml(self) -> str:
        """Write the schema as TOML."""
        import tomli_w

        return tomli_w.dumps(self.model_dump(mode="json", exclude_defaults=True))

    @pydantic.model_validator(mode="before")
    @classmethod
    def _in_plain_form(cls, settings: object) -> object:
        """Fields may stand in groups, and `target` may be a list."""
        if not isinstance(settings, Mapping) or "fields" not in settings:
            return settings
        plain = {**settings, "fields": flat_settings(settings["fields"])}
        targets = plain.get("target")
        if isinstance(targets, list | tuple) and targets:
            plain |= {"target": targets[0], "other_targets": targets[1:]}
        return plain

    @pydantic.model_validator(mode="after")
    def _names_are_usable(self) -> Self:
        for target in self.targets:
            if target not in self.fields:
                raise ValueError(unknown("target", target, self.fields))
            if self.fields[target].type in ("set", "point", "sequence", "vector"):
                raise ValueError(f"the target {target!r} must be a class or a number")
        if not self.compared:
            raise ValueError("it needs at least one field to compare")
        taken = {KEY}
        for name in (*self.fields, *self.carried):
            # SQLite ignores case in column names.
            if name.lower() in taken:
                raise ValueError(
                    f"the name {name!r} is taken: names must differ by more than case, and `id` is the key"
                )
            if not name.strip() or "\0" in name or name.lower().startswith(RESERVED_PREFIX):
                raise ValueError(f"{name!r} cannot name a column: it is blank or starts with {RESERVED_PREFIX!r}")
            taken.add(name.lower())
        return self


def _read_toml(path: Path) -> Settings:
    try:
        return tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except OSError as error:
        raise SchemaError(f"Cannot read the schema {path}: {error.strerror}.") from None
    except ValueError as error:
        raise SchemaError(f"The schema {path} is not valid TOML: {error}.") from None


def _describe_fault(fault: Mapping[str, Any]) -> str:
    """Return one of pydantic's errors as a line, such as `fields.a.wieght: unknown setting`."""
    if fault["type"] == "extra_forbidden":
        message = "unknown setting"
    else:
        message = fault["msg"].removeprefix("Value error, ")
        if isinstance(fault["input"], str | int | float):
            message += f", not {fault['input']!r}"
    place = ".".join(map(str, fault["loc"]))
    return f"{place}: {message}" if place else message
