"""Every way to write a file, against every kind of file that must not be lost."""

import os
import shutil
from pathlib import Path

import click
import polars as pl
import pytest
from support import CASES, TYPED, cbr, invoke, read_rows, refused, write_book, write_rows

from cbr import CaseBase, InputError, evaluation
from cbr.address import Corrector
from cbr.cli import main
from cbr.files import read_table, table_writer, write_table
from cbr.jobs import correct_file

# The arguments that each output option needs beside it. Each run that has an input reads `in.csv`.
OUTPUTS = {
    ("import", "write_schema"): "import in.csv --db cases.db --replace --write-schema",
    ("correct", "output"): "correct -i in.csv -o",
    ("correct", "report"): "correct -i in.csv -o fresh.csv --report",
    ("standardize", "output"): "standardize -i in.csv -o",
    ("review", "output"): "review -i in.csv -o",
    ("retrieve", "output"): "retrieve -i in.csv -o",
    ("solve", "output"): "solve -i in.csv -o",
    ("dedupe", "output"): "dedupe -o",
    ("dedupe", "ask"): "dedupe --ask 5 -o",
    ("dedupe", "merged"): "dedupe -o fresh.csv --merged",
    ("evaluate", "report"): "evaluate -i in.csv --report",
}
# These name a folder, and have tests of their own below.
EXPORTS = {("export", "folder"), ("export", "output")}
ONLY_READ = {"db", "source", "file"}
# Each protected file, with the words by which its refusal names the cause.
PROTECTED = {
    "cases.db": "case base",
    "other-base.csv": "case base",
    "link-to-base.csv": "case base",
    "list.csv": "imported from",
    "hard-link-to-list.csv": "imported from",
    "elsewhere/moved-streets.csv": "imported from",
    "edited-aliases.csv": "imported from",
    "in.csv": "this run needs",
    "pairs.csv": "not yet retained",
    "second-sheet.xlsx": "holds decisions",
    "ragged.csv": "not yet retained",
}
RESULTS = ["results.csv", "results.xlsx", "results.parquet", "results.jsonl", "results.tsv.gz", "results.geojson"]


@pytest.fixture(scope="module")
def prepared(tmp_path_factory):
    folder = tmp_path_factory.mktemp("protected")
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(folder)
        patch.delenv("CBR_DB", raising=False)
        cbr("import", shutil.copy(CASES / "town.csv", "list.csv"))
        cbr("import", shutil.copy(CASES / "streets.csv", "streets.csv"), "--streets")
        Path("elsewhere").mkdir()
        Path("streets.csv").rename("elsewhere/moved-streets.csv")
        aliases = [{"alias": "Old Quarry Rd", "street": "Heron Point Rd"}]
        cbr("import", write_rows("edited-aliases.csv", aliases), "--aliases")
        write_rows("edited-aliases.csv", aliases * 2)
        # The first search stores what it derives from the centrelines.
        cbr("correct", "-i", TYPED, "-o", "first.csv")
        shutil.copy("cases.db", "other-base.csv")
        shutil.copy(TYPED, "in.csv")
        decided = [["address", "CBR Decision"], ["the mill", "A001"]]
        for name in RESULTS:
            write_table(Path(name), pl.DataFrame({"address": ["the mill"], "cbr_decision": ["A001"]}))
        write_book("second-sheet.xlsx", {"First": [["address"], ["2 N Main St"]], "Mine": decided})
        write_rows("pairs.csv", [{"id": "A001", "other_id": "A002", "cbr_decision": "different"}])
        Path("ragged.csv").write_text("address,cbr_decision\n2 Main St,ok\n4 Main St,ok,x,y\n6 Main St,ok\n")
    return folder


@pytest.fixture
def protected(prepared, tmp_path):
    """A copy of the whole folder, so no file is where it was when it was imported."""
    shutil.copytree(prepared, tmp_path, dirs_exist_ok=True)
    Path("link-to-base.csv").symlink_to("other-base.csv")
    os.link("list.csv", "hard-link-to-list.csv")


def contents():
    return {path: path.read_bytes() for path in Path().rglob("*") if path.is_file()}


def test_every_option_that_names_a_file_is_known_here():
    named = {
        (name, parameter.name)
        for name, command in main.commands.items()
        for parameter in command.params
        if isinstance(parameter.type, click.Path | click.File) or "FILE" in (parameter.metavar or "")
    }
    written = {pair for pair in named if pair[1] not in ONLY_READ} - {
        ("correct", "worker_db"),
        ("import", "schema_name"),
    }
    assert written == (OUTPUTS.keys() | EXPORTS) - {("dedupe", "ask")}
    writing_nothing = set(main.commands) - {name for name, _ in written}
    assert writing_nothing == set("demo retain recommend learn history undo prune schema info serve".split())


@pytest.mark.parametrize("option", OUTPUTS, ids="-".join)
def test_no_command_writes_over_a_protected_file(protected, option):
    causes = PROTECTED | dict.fromkeys(RESULTS, "holds decisions")
    if "in.csv" not in OUTPUTS[option]:
        del causes["in.csv"]
    if option == ("correct", "report"):
        for name in list(causes):
            Path(f"{name}.html").symlink_to(Path(name).resolve())
        causes = {f"{name}.html": cause for name, cause in causes.items()}
    before = contents()
    for name, cause in causes.items():
        result = invoke(*OUTPUTS[option].split(), name)
        assert result.exit_code == 1 and cause in result.stderr, (name, result.output)
        assert "..." not in result.stderr, "it is refused before the first step"
    assert contents() == before


def test_no_function_writes_over_a_protected_file(protected):
    def write_in_chunks(path):
        with table_writer(path) as write:
            write(pl.DataFrame({"n": [1]}))

    before = contents()
    with CaseBase.open("cases.db") as base:
        result = evaluation.evaluate_retrieval(base, [{"address": "2 N Main St", "truth": "A001"}], learners=["exact"])
        writers = [
            lambda path: write_table(path, pl.DataFrame({"n": [1]})),
            write_in_chunks,
            lambda path: correct_file("cases.db", "in.csv", path),
            lambda path: evaluation.write_report(base, result, path),
        ]
        for write in writers:
            for name in {*PROTECTED, *RESULTS} - {"in.csv"}:
                with pytest.raises(InputError, match=Path(name).name):
                    write(Path(name))
    assert contents() == before


def test_files_imported_from_python_are_protected_from_another_folder(monkeypatch):
    Corrector.create("town.db", shutil.copy(CASES / "town.csv", "town.csv")).close()
    CaseBase.from_table(shutil.copy(CASES / "people.csv", "people.csv"), "people.db").close()
    Path("other").mkdir()
    monkeypatch.chdir("other")
    assert "imported from" in refused("correct", "--db", "../town.db", "-i", TYPED, "-o", "../town.csv")
    assert "imported from" in refused("dedupe", "--db", "../people.db", "-o", "../people.csv")


def test_a_base_that_knows_only_its_lists_name_protects_that_file(town):
    write_rows("town.csv", read_rows(CASES / "town.csv")[:3])
    with CaseBase.open("cases.db") as base, base.view.database.writing() as session:
        session.run("DELETE FROM settings WHERE name = 'imported_files'")
    assert "imported from" in refused("dedupe", "-o", "town.csv")


def test_decisions_may_be_replaced_once_they_are_retained_and_until_one_is_changed(protected):
    for name in ("results.csv", "pairs.csv"):
        cbr("retain", "--input", name)
    write_rows("changed.csv", [read_rows("pairs.csv")[0] | {"cbr_decision": "same"}])
    assert "not yet retained" in refused("dedupe", "-o", "changed.csv")
    cbr("dedupe", "-o", "results.csv", "--merged", "pairs.csv")
    assert len(read_rows("results.csv")) == 74


def test_decisions_that_are_saved_during_a_run_are_kept(town):
    def decide_meanwhile(_):
        write_rows("out.csv", [{"address": "the mill", "cbr_decision": "A001"}])

    correct_file("cases.db", TYPED, "out.csv")
    with pytest.raises(InputError, match="not yet retained"):
        correct_file("cases.db", TYPED, "out.csv", progress=decide_meanwhile)
    assert len(read_rows("out.csv")) == 1


@pytest.mark.parametrize("name", ["mine.csv", "mine.xlsx"])
def test_a_program_may_add_decisions_to_its_own_file(name):
    write_table(Path(name), pl.DataFrame({"address": ["a", "b"], "cbr_decision": ["ok", None]}))
    write_table(Path(name), read_table(name).with_columns(pl.col("cbr_decision").fill_null("none")))
    assert read_table(name)["cbr_decision"].to_list() == ["ok", "none"]


def test_decisions_in_any_layer_of_a_geopackage_are_kept(town):
    import pyogrio

    points = pl.DataFrame({"address": ["the mill"], "cbr_lon": [-81.9], "cbr_lat": [41.0]})
    write_table(Path("project.gpkg"), points)
    cells = [pl.Series([cell]).to_numpy() for cell in ("the mill", "A001")]
    pyogrio.raw.write("project.gpkg", None, cells, ["address", "cbr_decision"], layer="mine", driver="GPKG")
    assert "decisions in 'mine'" in refused("correct", "-i", TYPED, "-o", "project.gpkg")


def test_export_replaces_no_file_that_it_did_not_write(protected):
    for name in PROTECTED:
        Path("out").mkdir()
        os.link(Path(name).resolve(), "out/decisions.csv")
        before = contents()
        assert "out/decisions.csv" in refused("export", "out").replace(os.sep, "/")
        assert contents() == before
        shutil.rmtree("out")


def test_export_replaces_its_own_files_until_they_are_edited_and_leaves_none_behind(protected):
    cbr("retain", "--input", "results.csv")
    cbr("export", "out")
    Path("out/notes.csv").write_text("mine")
    for action in (3, 1):
        cbr("undo", action)
    cbr("export", "--output", "out", "--format", "tsv")
    assert sorted(path.name for path in Path("out").glob("[!.]*")) == [
        "cases.tsv",
        "decisions.tsv",
        "notes.csv",
        "rules.tsv",
    ]
    Path("out/rules.tsv").write_text("edited")
    for extension in ("tsv", "csv"):
        assert "changed since it was exported" in refused("export", "out", "--format", extension)
    assert Path("out/rules.tsv").read_text() == "edited"


def test_export_keeps_a_colleagues_export_that_is_not_retained_or_was_imported(protected):
    shutil.copy("cases.db", "hers.db")
    cbr("retain", "--db", "hers.db", "--input", "results.csv")
    cbr("export", "shared", "--db", "hers.db")
    assert "not yet retained" in refused("export", "shared")
    cbr("import", "shared/cases.csv", "--db", "copy.db")
    assert "imported from" in refused("export", "shared", "--db", "copy.db")
    for _ in range(2):
        cbr("export", "mine", "--db", "copy.db")


def test_a_user_s_own_column_named_sheet_tells_decided_rows_apart():
    decided = {"sheet": "north", "address": "the mill", "cbr_decision": "none"}
    write_rows("decided.csv", [decided])
    before = Path("decided.csv").read_bytes()
    with pytest.raises(InputError, match="holds decisions"):
        write_table("decided.csv", pl.DataFrame([decided | {"sheet": "south"}]))
    assert Path("decided.csv").read_bytes() == before
