"""People, organisations, and finding their duplicates."""

import itertools
import random
import string
from pathlib import Path

import polars as pl
import pytest
from support import CASES, as_json, cbr, read_rows, refused, write_rows

from cbr import CaseBase, InputError
from cbr.records.agreement import blocking


def people(count, seed=0):
    """Invented people, half of them twice, with a slip and a gap."""
    chance = random.Random(seed)

    def word():
        return "".join(chance.choices(string.ascii_lowercase, k=7))

    firsts, rows = [word() for _ in range(30)], []
    for at in range(count):
        row = {
            "id": f"p{at}",
            "first_name": chance.choice(firsts),
            "surname": word(),
            "city": chance.choice(firsts[:9]),
        }
        rows.append(row | {"dob": f"19{chance.randint(30, 99)}-0{chance.randint(1, 9)}-{chance.randint(10, 28)}"})
        if at % 2:
            rows.append(
                rows[-1] | {"id": f"p{at}b", "surname": row["surname"][1:], chance.choice(["city", "first_name"]): None}
            )
    return rows


def entities(groups=None):
    if groups is None:
        cbr("dedupe", "--output", "groups.csv")
    rows = read_rows("groups.csv") if groups is None else groups.to_dicts()
    return {row["id"]: row["cbr_entity"] for row in rows}


def answer(*said):
    return (
        "retain",
        "--input",
        write_rows("answers.csv", [dict(zip(("id", "other_id", "cbr_decision"), own, strict=True)) for own in said]),
    )


@pytest.fixture
def sample():
    cbr("import", CASES / "people.csv", "--schema", "auto")


@pytest.mark.parametrize(
    ("kind", "value", "alike", "unlike"),
    [
        (
            "name",
            "Mary Ann O'Neil",
            ["Dr. Mary Ann ONeil", "O'Neil, Mary Ann", "M. O'Neil", "Mary O'Neill"],
            "Mary Jones",
        ),
        ("organisation", "Acme Box Works, Inc.", ["The ACME Box Works L.L.C.", "ABW", "Acme Box"], "Zenith Paper Inc"),
        (
            "address",
            "12 North Main Street Apt 4",
            ["12 N Main St #4", "12 N. Mian St, Apt 4"],
            "14 North Main Street Apt 4",
        ),
        ("phone", "+1 (419) 555-0142 x7", ["419.555.0142", "555-0142", "419-555-0143"], "419-553-2871"),
        ("email", "Ann.Lee+x@example.org", ["ann.lee@example.org", "annlee@example.com"], "bob@example.org"),
        ("birth_date", "1961-04-12", ["4/12/1961", "12 April 1961", "19611204", "1961-04-13"], "1974-10-30"),
        ("identifier", "012-34-5678", ["12345678", "012 34 5687"], "987-65-4321"),
    ],
)
def test_field_types(kind, value, alike, unlike):
    with CaseBase.from_table([{"x": value}], schema={"fields": {"x": {"type": kind}}}) as base:
        same, *near, far = (
            own[0].similarity for own in base.retrieve_many([{"x": text} for text in (value, *alike, unlike)])
        )
        assert same == 1 and min(near) >= 0.7 and far < 0.6
        assert base["1"]["x"] == value


def test_types_are_found_for_people_and_not_for_products(sample):
    types = [field["type"] for field in as_json("info")["fields"].values()]
    assert types == ["name", "birth_date", "address", "symbol", "phone", "email"]
    products = [{"name": f"Blue Kettle {n}", "company": "Acme Inc", "price": n % 7} for n in range(30)]
    assert not CaseBase.from_table(products).schema.identifies


def test_a_household_and_a_namesake_stay_apart(sample):
    cbr("dedupe", "--output", "groups.csv", "--merged", "merged.csv")
    rows = read_rows("groups.csv")
    assert [rows[at]["cbr_entity"] for at in (0, 1, 2, 3, 4, 5, 8, 9)] == ["1", "1", "1", "4", "5", "5", "9", "10"]
    assert rows[5]["cbr_linked_to"] == "5" and "is similar: born" in rows[5]["cbr_reason"]
    merged = read_rows("merged.csv")[0]
    assert (merged["cbr_ids"], merged["email"].lower(), as_json("info")["cases"]) == (
        "1;2;3",
        "m.okafor@example.org",
        13,
    )


def test_the_index_finds_what_all_pairs_find(monkeypatch):
    rows = people(300)
    by_index = entities(CaseBase.from_table(rows).dedupe().groups())
    assert sum(key.removesuffix("b") == entity for key, entity in by_index.items()) >= 0.99 * len(rows)
    monkeypatch.setattr(blocking, "_FEW_RECORDS", 1000)
    assert entities(CaseBase.from_table(rows).dedupe().groups()) == by_index


def test_a_rare_name_counts_for_more():
    rows = people(200)
    smiths = [{"id": f"s{letter}", "first_name": letter * 5, "surname": "smith"} for letter in string.ascii_lowercase]
    with CaseBase.from_table([*rows, *smiths]) as base:
        common, rare = (base.retrieve({"surname": name})[0].confidence for name in ("smith", rows[0]["surname"]))
    assert rare > 2 * common


def test_one_link_does_not_chain_two_people():
    one, other = {"name": "Ann Whitlock", "dob": "1950-02-03"}, {"name": "Raj Subramani", "dob": "1987-11-25"}
    rows = [one | {"phone": "419-555-0101"}] * 3 + [other | {"email": "raj@example.org"}] * 3
    rows.append({"phone": "419-555-0101", "email": "raj@example.org"})
    found = entities(CaseBase.from_table(rows).dedupe().groups())
    assert [found[key] for key in "123456"] == list("111444")


def test_many_equal_and_empty_rows():
    rows = [{"name": "Ann Whitlock", "dob": "1950-02-03", "phone": "419-555-0101", "email": "ann@example.org"}] * 3000
    rows += [{"name": None}] * 3000
    found = CaseBase.from_table(rows).dedupe()
    assert found.groups()["cbr_size"].to_list() == [3000] * 3000 + [1] * 3000


def test_a_running_number_is_no_evidence():
    rows = [{"customer no": f"C-{1000 + at}"} | row for at, row in enumerate(read_rows(CASES / "people.csv"))]
    with CaseBase.from_table(rows) as numbered, CaseBase.from_table(CASES / "people.csv") as plain:
        assert numbered.schema.fields["customer no"].type == "identifier"
        assert numbered.dedupe().groups()["cbr_confidence"].equals(plain.dedupe().groups()["cbr_confidence"])


def test_any_table():
    rows = [{"title": text} for text in ("On the sum of two squares", "on the sum of 2 squares.", "A history of glass")]
    assert list(entities(CaseBase.from_table(rows).dedupe().groups()).values()) == ["1", "1", "3"]
    with CaseBase.create("empty.db", {"fields": {"name": {"type": "name"}}}) as base:
        assert base.dedupe().groups().height == base.dedupe().questions(3).height == 0


def test_answers_hold_and_can_be_undone(sample):
    before = entities()
    cbr(*answer(("1", "2", "different"), ("9", "13", "Same")))
    found = entities()
    assert (found["1"] != found["2"], found["13"]) == (True, "9")
    assert [own["case_id"] for own in as_json("history")["decisions"]] == ["2", "13"]
    assert "already in force" in cbr(*answer(("2", "1", "different"))).stdout
    cbr("undo")
    assert entities() == before


def test_any_consistent_answers_hold():
    chance = random.Random(0)
    with CaseBase.from_table(CASES / "people.csv") as base:
        truth = {case["id"]: chance.randrange(4) for case in base}
        asked = chance.sample(list(itertools.combinations(truth, 2)), 25)
        for one, other in asked:
            base.decide_pair(one, other, same=truth[one] == truth[other])
        found = entities(base.dedupe().groups())
        with pytest.raises(InputError, match="two cases"):
            base.decide_pair("1", "1", same=False)
    assert all((found[one] == found[other]) == (truth[one] == truth[other]) for one, other in asked)


def test_contradictions_and_slips_are_refused_by_row(sample):
    cbr(*answer(("1", "4", "same")))
    said = refused(*answer(("4", "5", "same"), ("1", "5", "different"), ("6", "99", "same"), ("7", "8", "yes")))
    assert (
        all(text in said for text in ("row 3: it contradicts", "row 4: '6' and '99'", "row 5: 'yes'"))
        and "row 2" not in said
    )


def test_asking_and_retaining(sample):
    cbr("dedupe", "--ask", 2, "--output", "pairs.csv")
    rows = read_rows("pairs.csv")
    assert list(rows[0])[:4] == ["id", "other_id", "name", "other_name"] and {row["cbr_decision"] for row in rows} == {
        ""
    }
    write_rows("pairs.csv", [row | {"cbr_decision": "different"} for row in rows])
    assert "not yet retained" in refused("dedupe", "--ask", 2, "--output", "pairs.csv")
    cbr("retain", "--input", "pairs.csv")
    cbr("dedupe", "--ask", 9, "--output", "pairs.csv")
    assert {(row["id"], row["other_id"]) for row in rows}.isdisjoint(
        (row["id"], row["other_id"]) for row in read_rows("pairs.csv")
    )


def test_answers_follow_their_cases(sample):
    cbr(*answer(("9", "13", "same")))
    cbr("dedupe", "--ask", 1, "--output", "old.csv")
    cbr("import", write_rows("new.csv", read_rows(CASES / "people.csv")[::-1]), "--replace")
    assert entities()["5"] == "1"
    assert "another edition" in refused(
        "retain", "--input", write_rows("old.csv", [read_rows("old.csv")[0] | {"cbr_decision": "same"}])
    )
    cbr("export", "out")
    Path("cases.db").unlink()
    cbr("import", "out/cases.csv", "--schema", "out/schema.toml")
    cbr("retain", "--input", "out/pairs.csv")
    assert entities()["5"] == "1"


def test_a_review_in_the_terminal(sample):
    said = cbr("review", keys="yun").stdout
    assert all(text in said for text in ("Are these the same?", "Took back this step", "are different."))
    assert [(action["undone"], action["decisions"]) for action in as_json("history")["actions"]] == [
        (True, 1),
        (False, 1),
    ]


def test_linking_accepts_no_stranger():
    rows = people(300)
    with CaseBase.from_table([row for row in rows[:300] if row["id"][-1] != "b"]) as base:
        asked = [row for row in rows if row["id"][-1] == "b"]
        found = base.retrieve_many(pl.DataFrame(asked).drop("id"), k=1)
        right = [
            own[0].id == row["id"][:-1] and own[0].status == "accepted" for own, row in zip(found, asked, strict=True)
        ]
    assert sum(right[:100]) >= 97 and {own[0].status for own in found[100:]} <= {"review", "no_match"}
