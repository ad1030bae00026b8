"""Whether a list that is dropped into the page can keep the schema of the one that it replaces."""

from dataclasses import dataclass, replace

from cbr.casebase import CaseBase
from cbr.editions.table_import import added_fields, remembered_columns
from cbr.files.reading import table_file
from cbr.registry import PLAIN_DOMAIN
from cbr.schema import ImportOptions, Schema, matching_header
from cbr.source import Source

_NEW_SCHEMA = (
    "The present schema cannot be kept, as {cause}. "
    "The fields' types and measures are found anew, and any that you have set are lost."
)


@dataclass(frozen=True)
class SchemaChoice:
    """How to import a new edition: with the `schema` that is kept, or else with a `warning` if one is given up."""

    options: ImportOptions
    schema: Schema | None = None
    warning: str | None = None


def choose_schema(base: CaseBase, source: Source, options: ImportOptions) -> SchemaChoice:
    """Keep the base's schema, unless the file lacks one of its fields, or the chosen target is none of them."""
    schema = base.view.schema
    if options.schema != (schema.domain or PLAIN_DOMAIN):
        return SchemaChoice(options)
    if base.domain.schema:
        # Such a domain finds its fields in any columns.
        return SchemaChoice(options, schema)
    if options.types or options.carried:
        return SchemaChoice(options, warning=_NEW_SCHEMA.format(cause="you have chosen how columns are compared"))
    absent_fields = _absent_fields(base, source, options)
    if absent_fields:
        cause = f"the new list has no column {absent_fields[0]!r}"
        return SchemaChoice(options, warning=_NEW_SCHEMA.format(cause=cause))
    if options.target is None and schema.target:
        return SchemaChoice(options, warning=_NEW_SCHEMA.format(cause="it is made for a column to predict"))
    if options.target is None:
        return SchemaChoice(options, schema)
    target = matching_header(options.target, schema.fields)
    if target is None:
        return SchemaChoice(options, warning=_NEW_SCHEMA.format(cause=f"it has no field {options.target!r} to predict"))
    if target == schema.target:
        # The page names one target, and the schema may have several.
        return SchemaChoice(replace(options, target=None), schema)
    return SchemaChoice(options, schema)


def _absent_fields(base: CaseBase, source: Source, options: ImportOptions) -> list[str]:
    schema = base.view.schema
    headers = table_file(source, base.domain.list_reader().hints(schema)).columns()
    columns = remembered_columns(base.view.database, headers, options.columns)
    excused = [*columns, *added_fields(base.view, schema)]
    return [name for name in schema.fields if name not in excused and not matching_header(name, headers)]
