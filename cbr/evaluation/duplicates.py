"""Scoring the groups of duplicates against the true entities."""

from collections.abc import Sequence
from dataclasses import dataclass

import polars as pl

from cbr.casebase import CaseBase
from cbr.cycle.answers import case_columns
from cbr.cycle.duplicate_rule import EVEN_CHANCE, DuplicateRule, Level
from cbr.errors import InputError, unknown
from cbr.evaluation.metrics import Figures, percent
from cbr.files.frames import as_table
from cbr.records.domain import Records
from cbr.schema import KEY, Rows, matching_header, text_frame


@dataclass(frozen=True)
class Deduplication:
    """How well `dedupe` finds the true entities. Precision, recall and F1 are over all pairs of cases."""

    scores: Figures
    notes: list[str]


def evaluate_duplicates(
    base: CaseBase,
    entity: str,
    truth: Rows | None = None,
    *,
    accept: float | None = None,
    agree: Sequence[str] = (),
    level: Level | None = None,
) -> Deduplication:
    """Measure how well a base's duplicates are found.

    Args:
        entity: the column that names each case's true entity. A case with none is not scored.
        truth: rows with that column and `id`. By default it is a column of the cases, which then does not count.
        accept: as for `CaseBase.dedupe`, and so are `agree` and `level`.
    """
    records = base.records.matching
    if truth is None:
        (entity,) = case_columns(records, [entity])
        true_entities = records.view.whole.cases.select(KEY, entity=pl.col(entity).cast(pl.String))
        records = _without_field(records, entity)
    else:
        true_entities = _given_entities(truth, entity)
    rule = DuplicateRule(EVEN_CHANCE if accept is None else accept, agree, level or "person")
    duplicates = records.duplicates(rule)
    groups = duplicates.groups().select(KEY, "cbr_entity", "cbr_held_with")
    scored = groups.join(true_entities.drop_nulls(), on=KEY)
    if scored.is_empty():
        raise InputError(f"No case has a true entity in the column {entity!r}.")

    found = _pair_count(scored, "cbr_entity")
    wanted = _pair_count(scored, "entity")
    right = _pair_count(scored, "cbr_entity", "entity")
    scores = {
        "cases": scored.height,
        "precision": percent(right / found) if found else None,
        "recall": percent(right / wanted) if wanted else None,
        "f1": percent(2 * right / (found + wanted)) if found + wanted else None,
        "wrong": found - right,
        "held": scored["cbr_held_with"].count(),
    }
    notes = list(duplicates.notes)
    if base.view.pairs:
        notes.append("The groups use the retained answers.")
    return Deduplication(scores, notes)


def _given_entities(truth: Rows, entity: str) -> pl.DataFrame:
    table = text_frame(as_table(truth))
    columns = {}
    for name, wanted in ((KEY, KEY), ("entity", entity)):
        header = matching_header(wanted, table.columns)
        if header is None:
            raise InputError(unknown("column", wanted, table.columns))
        columns[name] = pl.col(header).str.strip_chars().replace("", None)
    entities = table.select(**columns).unique()
    if entities[KEY].drop_nulls().is_duplicated().any():
        raise InputError("An id has two true entities.")
    return entities


def _without_field(records: Records, name: str) -> Records:
    """Return the same cases with a field only carried along, so that it cannot give the answers away."""
    schema = records.view.schema
    if name not in schema.fields:
        return records
    fields = {own: field.model_dump() for own, field in schema.fields.items() if own != name}
    targets = [target for target in schema.targets if target != name]
    reduced = schema.changed(fields=fields, carried=[*schema.carried, name], target=targets or None, other_targets=[])
    return Records(records.view.with_schema(reduced))


def _pair_count(cases: pl.DataFrame, *columns: str) -> int:
    """Count the pairs of cases that agree in these columns."""
    sizes = cases.group_by(columns).len()["len"].cast(pl.Int64)
    return int((sizes * (sizes - 1) // 2).sum())
