"""Writing a case base's cases, decisions and rules as tables in a folder.

A manifest in the folder has the digest of each file written. A later export replaces or removes only files that still
have theirs, so it loses nothing of the user's, and leaves nothing outdated.
"""

import hashlib
import os
import shutil
from pathlib import Path
from tempfile import TemporaryDirectory

import polars as pl
import pydantic

from cbr.casebase import CaseBase
from cbr.cycle.pair_decisions import exported_pairs
from cbr.cycle.revise import CHOSEN, DECISION, NEW, NONE, RULE
from cbr.cycle.rules import removals
from cbr.errors import InputError
from cbr.files import table_writer, write_table
from cbr.files.geo_json import SHAPE
from cbr.files.geometry import RowShapes
from cbr.files.guard import OutputGuard
from cbr.files.outputs import replacing, replacing_internal
from cbr.jobs import facts
from cbr.jobs.output_guards import output_guard
from cbr.retrieval.matches import shown
from cbr.schema import ROW, cell_text, text_frame
from cbr.store.decisions import as_json
from cbr.store.history import originals
from cbr.store.imported_files import sha256_of

SCHEMA_FILE = "schema.toml"
MANIFEST_FILE = ".cbr-export.json"
_RULE_COLUMNS = ["kind", "scope", "typed", "meant", "decision", "action"]


class _Manifest(pydantic.BaseModel):
    """What an export wrote. `base` is a digest of the base's path, which a shared folder should not give away.

    While an export is under way, a file has two digests: the old one and the new one.
    """

    base: str = ""
    digests: dict[str, list[str]] = {}

    @classmethod
    def read(cls, folder: Path) -> "_Manifest":
        try:
            return cls.model_validate_json((folder / MANIFEST_FILE).read_bytes())
        except (OSError, pydantic.ValidationError):
            return cls()

    def write(self, folder: Path) -> None:
        with replacing_internal(folder / MANIFEST_FILE) as file:
            file.write(self.model_dump_json().encode())


def export(base: CaseBase, folder: Path, extension: str) -> dict[Path, int]:
    """Write the cases, decisions and rules, and a plain table's schema. Return each table with its number of rows."""
    tables = {f"{name}.{extension}": table for name, table in _tables(base).items()}
    schema_text = None if base.domain.schema else base.schema.to_toml()
    # A polygon is too long for a spreadsheet's cell.
    areas = {f"{layer.name}.areas.geojson": layer.table for layer in base.view.areas}
    names = [*tables, *areas, SCHEMA_FILE] if schema_text else [*tables, *areas]
    base_digest = hashlib.sha256(os.fsencode(base.path.resolve())).hexdigest()
    guard = output_guard(base.domain)
    try:
        earlier = _Manifest.read(folder)
        old_files = _replaceable_files(folder, names, earlier)
        for path in old_files:
            guard.check(path, is_reproducible=earlier.base == base_digest)
        with TemporaryDirectory(ignore_cleanup_errors=True) as temporary:
            staging = Path(temporary)
            for name, table in tables.items():
                write_table(staging / name, table)
            for name, table in areas.items():
                _write_areas(staging / name, table)
            if schema_text:
                (staging / SCHEMA_FILE).write_bytes(schema_text.encode())
            manifest = _Manifest(base=base_digest, digests={name: [sha256_of(staging / name)] for name in names})
            _publish(staging, folder, manifest, old_files, guard)
    except OSError as error:
        raise InputError(f"Cannot export to the folder {folder}: {error.strerror}.") from None
    return {folder / name: table.height for name, table in (tables | areas).items()}


def _write_areas(path: Path, layer_table: pl.DataFrame) -> None:
    shapes = RowShapes(dict(enumerate(layer_table[SHAPE])))
    with table_writer(path, shapes=shapes) as write:
        write(layer_table.drop(SHAPE).with_row_index(ROW))


def _replaceable_files(folder: Path, names: list[str], earlier: _Manifest) -> list[Path]:
    """Return the earlier export's files. Refuse if one was edited, or if another file has one of the new `names`."""
    if not folder.is_dir():
        return []
    old_files = []
    for path in sorted(folder.iterdir()):
        if path.name in earlier.digests:
            if not path.is_file() or sha256_of(path) not in earlier.digests[path.name]:
                raise _refusal(f"{path} has been changed since it was exported")
            old_files.append(path)
    for name in names:
        path = folder / name
        if os.path.lexists(path) and path not in old_files:
            raise _refusal(f"The export would overwrite {path}, which is not known as part of an earlier export")
    return old_files


def _refusal(problem: str) -> InputError:
    return InputError(f"{problem}. Nothing was written. Name another folder, or move that file away.")


def _publish(staging: Path, folder: Path, manifest: _Manifest, old_files: list[Path], guard: OutputGuard) -> None:
    """Copy the staged files into the folder, and remove the old ones. An export that is cut off can be run again."""
    folder.mkdir(parents=True, exist_ok=True)
    under_way = manifest.model_copy(deep=True)
    for path in old_files:
        under_way.digests.setdefault(path.name, []).append(sha256_of(path))
    under_way.write(folder)
    with guard.writing():
        for name in manifest.digests:
            with (staging / name).open("rb") as staged, replacing(folder / name) as file:
                shutil.copyfileobj(staged, file)
    for path in old_files:
        if path.name not in manifest.digests:
            path.unlink()
    manifest.write(folder)


def _tables(base: CaseBase) -> dict[str, pl.DataFrame]:
    tables = {
        "cases": base.view.snapshot.current(),
        "decisions": _decision_table(base),
        "rules": pl.DataFrame(facts.rules(base), _RULE_COLUMNS, infer_schema_length=None),
    }
    pairs = exported_pairs(base.domain)
    if pairs.height:
        tables["pairs"] = pairs
    locating = base.domain.locating
    streets = locating.streets_table() if locating else None
    if streets is not None:
        tables["streets"] = streets
    return tables


def _decision_table(base: CaseBase) -> pl.DataFrame:
    """Return the table that `cbr retain` reads. Each row has a copy of what it names, as ids differ between bases."""
    header = pl.DataFrame(schema=dict.fromkeys([*base.domain.query_reader.inputs, DECISION], pl.String))
    rows = [*_decision_rows(base), *_rule_rows(base)]
    if not rows:
        return header
    return pl.concat([header, text_frame(rows).drop(ROW)], how="diagonal")


def _decision_rows(base: CaseBase) -> list[dict[str, object]]:
    domain = base.domain
    actions = {entry.id: entry for entry in base.history()}
    with base.view.database.reading() as session:
        listed_cases = originals(session, base.view.schema)
    added_ids = {case_id for case_id, listed in listed_cases.items() if listed is None}
    rows = []
    for decision in domain.memory.decisions:
        word = NEW if decision.case_id in added_ids else decision.case_id or NONE
        cells = domain.review_hints.decision_cells(decision, word)
        action = actions[decision.action]
        case_copy = decision.case and as_json({**decision.case, DECISION: cell_text(cells[DECISION])})
        query = shown(domain.view.schema, decision.query)
        rows.append({**query, **cells, "cbr_at": action.at, "cbr_source": action.source, CHOSEN: case_copy})
    return rows


def _rule_rows(base: CaseBase) -> list[dict[str, object]]:
    """Return a row for each rule that no decision teaches, such as an alias, and for each removal of a rule."""
    domain = base.domain
    standalone = [rule for rule, decision in domain.stored_rules if not decision.query]
    removed = removals([*domain.memory.decisions, *base.view.rule_sets])
    return [{DECISION: RULE, CHOSEN: as_json({**rule._asdict(), DECISION: RULE})} for rule in (*standalone, *removed)]
