"""New editions of a list: nothing stored points at the wrong case, and nothing is lost."""

import os
import shutil
import sqlite3
import subprocess
from contextlib import closing
from pathlib import Path

import pytest
from support import CASES, CBR, TYPED, as_json, cbr, corrected, decide, invoke, read_rows, refused, write_rows

from cbr import CaseBase, InputError
from cbr.address import Corrector
from cbr.cycle.answers import studied
from cbr.files import read_table
from cbr.jobs.answered import AnsweredTable
from cbr.jobs.review import ReviewQueue

TOWN = [{name: value for name, value in row.items() if name != "id"} for row in read_rows(CASES / "town.csv")]
FIRST = TOWN[0] | {"number": "1", "parcel": "P-NEW"}
RENAMED, UNIT, TWO = "721 Old Quarry Rd, Larkmoor", "12 Mian Street Apt 4, Dunmere", "20 Main St, Larkmoor"
SEEN = {
    UNIT: ("ok", "12 N Main St Apt 4, Larkmoor, OH 45990"),
    TWO: ("19", "20 S Main St, Larkmoor, OH 45991"),
    RENAMED: ("54", "721 Heron Point Rd, Larkmoor, OH 45991"),
}


@pytest.fixture(scope="module")
def numbered_once(tmp_path_factory):
    folder = tmp_path_factory.mktemp("numbered")
    cbr("import", write_rows(folder / "list.csv", TOWN), "--db", folder / "list.db")
    return folder / "list.db"


@pytest.fixture
def numbered(numbered_once):
    """The town with no ids, so that its cases are numbered by row."""
    shutil.copy(numbered_once, "cases.db")


def replace(rows, *flags):
    return cbr("import", write_rows("edition.csv", rows), "--replace", *flags)


def accepted(*texts):
    with Corrector.open("cases.db") as corrector:
        return [answer.address if answer.accepted else answer.status for answer in corrector.correct_many(texts)]


def reviewed(decisions):
    rows = corrected(write_rows("typed.csv", [{"address": text} for text in decisions]))
    return [row | {"cbr_decision": decisions[row["address"]]} for row in rows]


def seen(*texts):
    return reviewed({text: SEEN[text][0] for text in texts or SEEN})


def without(rows, column):
    return [{name: value for name, value in row.items() if name != column} for row in rows]


@pytest.mark.parametrize("editions", [1, 2])
def test_an_old_results_file_reaches_the_cases_that_were_seen(numbered, editions):
    write_rows("old.csv", seen())
    for count in range(1, editions + 1):
        replace([FIRST | {"number": str(90 + n)} for n in range(count)] + TOWN)
    cbr("retain", "--input", "old.csv")
    assert accepted(*SEEN) == [address for _, address in SEEN.values()]


def test_a_file_that_names_no_edition_is_read_by_its_labels_or_refused_by_row(numbered):
    rows = without(seen(), "cbr_edition")
    replace([FIRST, *TOWN])
    message = refused("retain", "--input", write_rows("old.csv", rows))
    assert [f"row {number}:" in message for number in (2, 3, 4)] == [False, False, True]
    cbr("retain", "--input", write_rows("old.csv", rows[:2]))
    assert accepted(UNIT, TWO) == [SEEN[UNIT][1], SEEN[TWO][1]]


def test_a_decision_on_a_case_that_is_gone_is_refused(numbered):
    write_rows("old.csv", seen())
    replace(TOWN[:8] + TOWN[9:18] + TOWN[19:53] + TOWN[54:])
    assert refused("retain", "--input", "old.csv").count("no longer in the list") == 3


@pytest.mark.parametrize("source", ["typed.csv", "results.csv"])
def test_correcting_again_keeps_what_the_decisions_meant(numbered, source):
    write_rows("results.csv", seen())
    replace([FIRST, *TOWN[:53], *TOWN[54:]])
    output = "results.csv" if source == "typed.csv" else "again.csv"
    cbr("correct", "--input", source, "--output", output)
    rows = read_rows(output)
    assert [row["cbr_decision"] for row in rows] == ["ok", "20", "decide again, was: 54"]
    assert "row 4:" in refused("retain", "--input", output)
    cbr("retain", "--input", write_rows(output, rows[:2]))
    assert accepted(UNIT, TWO) == [SEEN[UNIT][1], SEEN[TWO][1]]


def test_an_output_with_decisions_on_other_rows_is_not_replaced(numbered):
    before = write_rows("results.csv", seen(UNIT)), Path("results.csv").read_bytes()
    assert "holds decisions" in refused("correct", "--input", TYPED, "--output", "results.csv")
    assert Path("results.csv").read_bytes() == before[1]
    cbr("retain", "--input", "results.csv")
    assert "cbr_decision" not in corrected()[0]


def test_an_id_survives_a_spreadsheet():
    cbr("import", write_rows("list.csv", [{"id": f"{at:05}"} | row for at, row in enumerate(TOWN, 1)]))
    rows = [row | {"cbr_id": row["cbr_id"].lstrip("0")} for row in seen()]
    cbr("retain", "--input", write_rows("old.csv", rows))
    assert accepted(*SEEN) == [address for _, address in SEEN.values()]


def test_an_old_file_of_a_plain_table_reaches_its_case():
    titles = [
        {"title": f"{one} {other}"} for one in ("red", "green", "blue") for other in ("kettle", "toaster", "lamp")
    ]
    cbr("import", write_rows("list.csv", titles), "--schema", "auto")
    cbr("retrieve", "--input", write_rows("asked.csv", [{"title": "grean lamp"}, {"title": "jug"}]), "-o", "old.csv")
    rows = [row | {"cbr_decision": said} for row, said in zip(read_rows("old.csv"), ["ok", "7"], strict=True)]
    replace([{"title": "black iron"}, *titles])
    assert "another edition" in refused("retain", "--input", write_rows("old.csv", without(rows, "cbr_edition")))
    cbr("retain", "--input", write_rows("old.csv", rows))
    with CaseBase.open("cases.db") as base:
        assert [base.retrieve({"title": t})[0].case["title"] for t in ("Grean  Lamp!", "JUG")] == [
            "green lamp",
            "blue kettle",
        ]


def test_an_open_review_reaches_the_case_that_it_showed(numbered):
    with CaseBase.open("cases.db") as base:
        table = read_table(write_rows("typed.csv", [{"address": TWO}]))
        review = ReviewQueue(AnsweredTable(base, table, studied(base.domain, table, None).study), "review")
        group = review.next()
        replace([FIRST, *TOWN])
        review.decide(group.row, group.choices[1].id)
    assert accepted(TWO) == [group.choices[1].label]


def test_decisions_and_their_rules_follow_their_case_whatever_its_new_spelling(numbered):
    decide({RENAMED: "54", TWO: "19"})
    respelled = [row | {"street_type": {"Rd": "ROAD"}.get(row["street_type"], row["street_type"])} for row in TOWN]
    stale = as_json("import", write_rows("edition.csv", [FIRST, *respelled[:18], *respelled[19:]]), "--replace")[
        "stale"
    ]
    assert [(row["input"], row["why"]) for row in stale] == [(TWO, "its case is gone")]
    assert [text.split(",")[0] for text in accepted(RENAMED, "748 Old Quarry Rd")] == [
        "721 Heron Point ROAD",
        "748 Heron Point ROAD",
    ]
    replace(TOWN)
    assert accepted(TWO) == [SEEN[TWO][1]]


def test_a_decision_does_not_go_over_to_a_twin():
    twins = [{"address": "5 Elm St", "city": "Ashby", "zip": code} for code in ("06010", "06020")]
    cbr("import", write_rows("list.csv", twins))
    decide({"the old forge": "1"})
    replace(twins[1:])
    assert accepted("the old forge") == ["not_street"]


def test_a_decision_lapses_when_its_address_is_retired(numbered):
    decide({RENAMED: "54"})
    rows = [row | {"status": "Retired" if row["number"] == "721" else "Active"} for row in TOWN]
    assert "retired now" in replace(rows).stdout
    assert accepted(RENAMED) == ["no_match"]


def test_the_new_edition_outranks_a_decision_and_sends_its_row_to_review(numbered):
    texts = ["107 Juniper Ave, Larkmoor", "300 W 3rd St, Larkmoor"]
    write_rows("old.csv", reviewed({texts[0]: "none"}))
    decide({texts[0]: "none", texts[1]: "39"})
    new = [TOWN[24] | {"number": "107", "parcel": "P-1"}, TOWN[36] | {"number": "300", "parcel": "P-2"}]
    assert replace([*TOWN, *new]).stdout.count("the new edition has a case") == 2
    assert accepted(*texts) == ["review", "review"]
    assert "a newer edition has 107 Juniper Ave" in refused("retain", "--input", "old.csv")
    cbr("review", "--input", write_rows("typed.csv", [{"address": text} for text in texts]), keys="11")
    assert [text[:3] for text in accepted(*texts)] == ["107", "300"]


def test_own_cases_and_edits_stay_and_can_still_be_undone(numbered):
    decide({"111 Juniper Ave, Larkmoor": "new", "117 Juniper Ave, Larkmoor": "new"})
    with CaseBase.open("cases.db") as base:
        edit = base.update("25", {"parcel": "MINE"})
        base.remove("2")
        base.add([{"number": "8", "street": "Mill", "street_type": "Ln"}])
    rows = [
        FIRST,
        *(row | {"zip": "45999"} if row["number"] == "105" else row for row in TOWN),
        TOWN[24] | {"number": "117"},
    ]
    report = as_json("import", write_rows("edition.csv", rows), "--replace")
    assert report["changes"] == {"added": 2, "removed": 0, "changed": 1, "renumbered": 73}
    assert report["own"] == {"added": 2, "edited": 1, "removed": 1, "listed": 1}
    replace([FIRST | {"number": "3"}, *rows])
    texts = ["111 Juniper Ave", "117 Juniper Ave", "8 Mill Ln", "105 Juniper Ave", "4 N Main St"]
    with Corrector.open("cases.db") as corrector:
        answers = corrector.correct_many(texts)
        assert [answer.status for answer in answers] == ["exact"] * 4 + ["unknown_number"]
        assert (answers[3].case["parcel"], answers[3].case["zip"]) == ("MINE", "45999")
        corrector.base.undo(edit.id)
        corrector.base.undo(1)
        answers = corrector.correct_many(texts)
    assert ([a.accepted for a in answers[:2]], answers[3].case["parcel"]) == ([False, True], TOWN[24]["parcel"])
    replace(rows, "--fresh")
    assert accepted("8 Mill Ln") == ["no_match"]


def test_the_mapping_and_the_schema_stay():
    rows = [{"HN": row["number"], "RD": row["street"], "KIND": row["street_type"]} for row in TOWN[24:]]
    cbr("import", write_rows("list.csv", rows), "--map", "number=HN", "--map", "street=RD", "--map", "street_type=KIND")
    Path("own.toml").write_text(cbr("info", "--toml").stdout.replace("[fields.zip]", "[fields.zip]\npinned = true"))
    cbr("schema", "own.toml")
    assert "number=HN, street=RD" in replace(rows[1:]).stderr
    assert "pinned = true" in cbr("info", "--toml").stdout


def test_a_dry_run_shows_the_changes_and_warns_of_another_file(numbered):
    before = Path("cases.db").read_bytes()
    result = cbr("import", TYPED, "--replace", "--dry-run")
    assert "From 74 cases to 12" in result.stdout and "looks like another file" in result.stderr
    assert Path("cases.db").read_bytes() == before


def test_a_terminal_is_asked_about_another_file(numbered):
    pty = pytest.importorskip("pty")
    keyboard, terminal = pty.openpty()
    with os.fdopen(keyboard, "wb", 0) as keys, os.fdopen(terminal, "rb", 0) as stdin:
        keys.write(b"n\n")
        result = subprocess.run([*CBR, "import", TYPED, "--replace"], stdin=stdin, capture_output=True, text=True)
    assert ("all the same?" in result.stderr, result.returncode, as_json("info")["cases"]) == (True, 1, 74)


def test_undo_takes_back_the_last_edition(numbered):
    decide({RENAMED: "54", "111 Juniper Ave": "new"})
    before = corrected()
    replace([FIRST, *TOWN[:40]])
    later = seen(UNIT)
    with CaseBase.open("cases.db") as base:
        base.add([{"number": "8", "street": "Mill"}])
        base.decide(TWO, None)
        with pytest.raises(InputError, match="Undo them first: 3"):
            base.undo(2)
        base.undo()
    assert "earlier edition is back" in cbr("undo").stdout
    assert corrected() == before
    cbr("retain", "--input", write_rows("later.csv", later))
    assert accepted("8 Mill", "111 Juniper Ave", UNIT) == [
        "8 Mill",
        "111 Juniper Ave, Larkmoor, OH 45990",
        SEEN[UNIT][1],
    ]


def test_a_schema_changes_in_place(flats):
    with CaseBase.open("cases.db") as base:
        before, fields = base.get("F001"), base.schema.model_dump()["fields"]
        base.retain({"area": 77, "rooms": 3}, 1234)
        fields |= {
            "rooms": {"type": "symbol"},
            "view": {"type": "text"},
            "area": {"type": "number", "measure": "ratio"},
        }
        base.change_schema(base.schema.changed(fields=fields))
        assert base.get(before["id"]) == before | {"rooms": str(before["rooms"]), "view": None}
        assert base.solve({"area": 77, "rooms": "3"}).decided_by == "decision 1"
        assert base.schema.fields["area"].shares == {"ratio": 1}
        with pytest.raises(InputError, match=f"'district', case {before['id']}"):
            base.change_schema(base.schema.changed(fields=fields | {"district": {"type": "number"}}))
        base.undo()
        assert (base.get(before["id"]), [entry.undone for entry in base.history()]) == (before, [False, True])


def test_export_import_and_retain_give_an_equal_base(numbered):
    decide({RENAMED: "54", "107 Juniper Ave": "new", TWO: "none"})
    decide({"the new house": "75"})
    cbr("import", write_rows("aliases.csv", [{"alias": "Depot St", "street": "Juniper Ave"}]), "--aliases")
    cbr("export", "out")
    cbr("import", "out/cases.csv", "--db", "copy.db")
    cbr("import", write_rows("edition.csv", [FIRST, *TOWN]), "--db", "newer.db")
    asked = write_rows("typed.csv", [*read_rows(TYPED), {"address": "the new house"}, {"address": "105 Depot St"}])
    answers = {}
    for db in ("cases.db", "copy.db", "newer.db"):
        cbr("retain", "--input", "out/decisions.csv", "--db", db)
        answers[db] = [(row["cbr_status"], row["cbr_address"]) for row in corrected(asked, "--db", db)]
    assert answers["cases.db"] == answers["copy.db"] == answers["newer.db"]
    assert [as_json("info", "--db", db)["cases"] for db in answers] == [75, 75, 76]
    assert as_json("import", "edition.csv", "--replace", "--db", "copy.db")["own"]["added"] == 1


def test_an_export_of_solutions_gives_an_equal_base(flats):
    with CaseBase.open("cases.db") as base:
        base.retain({"area": 77, "rooms": 3}, 1234)
        count = len(base)
    cbr("export", "out")
    cbr("import", "out/cases.csv", "--schema", "out/schema.toml", "--db", "copy.db")
    cbr("retain", "--input", "out/decisions.csv", "--db", "copy.db")
    with CaseBase.open("copy.db") as copy:
        assert (len(copy), copy.solve({"area": 77, "rooms": 3}).value) == (count, 1234)


def test_three_retains_at_once_add_an_address_once(town):
    write_rows("new.csv", [{"address": "107 Juniper Ave", "cbr_decision": "new"}])
    running = [subprocess.Popen([*CBR, "retain", "--input", "new.csv"], stdout=subprocess.DEVNULL) for _ in range(3)]
    assert ([process.wait() for process in running], as_json("info")["cases"]) == ([0, 0, 0], 75)


def test_an_open_base_follows_a_file_that_was_made_anew(numbered):
    with Corrector.open("cases.db") as corrector:
        assert corrector.correct("2 N Main St").id == "1"
        Path("cases.db").unlink()
        assert "no case base" in invoke("info").stderr
        cbr("import", write_rows("edition.csv", [FIRST, *TOWN]))
        assert corrector.correct("2 N Main St").id == "2"
        corrector.retain("the corner shop", "2")
    with closing(sqlite3.connect("cases.db")) as connection:
        assert connection.execute("SELECT count(*) FROM decisions").fetchone() == (1,)


def test_a_case_that_another_base_added_is_not_taken_for_one_s_own():
    write_rows("list.csv", [{"title": title} for title in ("red kettle", "green lamp", "blue toaster")])
    for db, title in (("hers.db", "purple cow"), ("mine.db", "orange dog")):
        cbr("import", "list.csv", "--schema", "auto", "--db", db)
        cbr("retain", "--db", db, "--input", write_rows("new.csv", [{"title": title, "cbr_decision": "new"}]))
    cbr("retrieve", "--db", "hers.db", "--input", write_rows("asked.csv", [{"title": "purple cw"}]), "-o", "found.csv")
    write_rows("found.csv", [row | {"cbr_decision": "ok"} for row in read_rows("found.csv")])
    assert "row 2:" in refused("retain", "--db", "mine.db", "--input", "found.csv")


def test_rows_with_one_input_keep_their_own_decisions_and_a_conflict_is_named(numbered):
    rows = corrected(write_rows("typed.csv", [{"address": TWO}] * 3))
    write_rows("results.csv", [row | {"cbr_decision": said} for row, said in zip(rows, ["11", "", "19"], strict=True)])
    assert [row["cbr_decision"] for row in corrected("typed.csv")] == ["11", "", "19"]
    write_rows("typed.csv", [{"address": TWO, "cbr_decision": "none"}] * 3)
    assert "row 2 says '11' where the input says 'none'" in refused("correct", "-i", "typed.csv", "-o", "results.csv")


def test_a_later_decision_in_the_base_is_not_overwritten_by_the_old_output(numbered):
    os.utime(write_rows("results.csv", reviewed({TWO: "11"})), (0, 0))
    decide({TWO: "19"})
    assert "settled were left out: 1" in cbr("correct", "-i", "typed.csv", "-o", "results.csv").stderr


def test_a_file_of_decisions_alone_is_not_retained_again_with_shifted_ids(numbered):
    decide({RENAMED: "54"})
    os.utime("decisions.csv", (0, 0))
    replace([FIRST, *TOWN])
    assert "now names another case" in refused("retain", "--input", "decisions.csv")


def test_a_solution_is_not_carried_over_as_an_id(flats):
    cbr("solve", "--input", write_rows("asked.csv", [{"area": 77}]), "--output", "out.csv")
    write_rows("out.csv", [row | {"cbr_decision": "900"} for row in read_rows("out.csv")])
    cbr("retrieve", "--input", "asked.csv", "--output", "out.csv")
    assert "awaits a new decision" in refused("retain", "--input", "out.csv")


def test_a_case_with_a_stable_id_may_change_a_value_and_a_field_may_be_one_s_own(flats):
    with CaseBase.open("cases.db") as base:
        base.change_schema(
            base.schema.changed(fields=base.schema.model_dump()["fields"] | {"floor": {"type": "number"}})
        )
        base.update("F001", {"rent": 1111, "floor": 2})
        base.remove("F002")
        base.decide({"area": 5}, "F003")
    rows = [row | {"area": str(int(row["area"]) + (at < 3))} for at, row in enumerate(read_rows(CASES / "flats.csv"))]
    said = replace(rows).stdout
    assert "0 added, 0 removed, 3 changed" in said and "area: 71 -> 72" in said
    with CaseBase.open("cases.db") as base:
        assert (len(base), base.retrieve({"area": 5})[0].id) == (len(rows) - 1, "F003")
        assert [base.get("F001")[name] for name in ("area", "rent", "floor")] == [72, 1111, 2]
