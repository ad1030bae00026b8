"""What a case looks like: field types, schemas, and typed values."""

from cbr.schema.fields import Field
from cbr.schema.schema import KEY, Schema

__all__ = ["KEY", "Field", "Schema"]
