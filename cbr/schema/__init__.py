"""What a case looks like: field types, schemas, and typed values."""

from cbr.schema.fields import Field
from cbr.schema.given_rows import ROW, GivenRows, Rows
from cbr.schema.headers import Columns, matching_header
from cbr.schema.listing import ImportOptions, Listing
from cbr.schema.rows import Queries, cell_text, text_frame, typed_cases, typed_queries
from cbr.schema.schema import KEY, Schema

__all__ = [
    "KEY",
    "ROW",
    "Columns",
    "Field",
    "GivenRows",
    "ImportOptions",
    "Listing",
    "Queries",
    "Rows",
    "Schema",
    "cell_text",
    "matching_header",
    "text_frame",
    "typed_cases",
    "typed_queries",
]
