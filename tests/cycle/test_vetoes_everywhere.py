"""A domain's veto holds on every way to an answer, and a small domain has no traps."""

import sys
from pathlib import Path

import httpx
import pytest
from support import cbr, read_rows, server, write_rows

from cbr import CaseBase, Domain, Evidence, SchemaError, Status, StoreError

DOMAIN = """
from cbr import Domain, Evidence


class Drugs(Domain):
    schema = {
        "fields": {"name": {"type": "text"}, "dose": {"type": "number"}, "shelf": {"type": "symbol"}},
        "target": "shelf",
    }
    evidence = [Evidence("none", 9), Evidence("dose", 0.1, "dose", "another dose", veto="review")]

    def candidates(self, query):
        cases = self.cases.filter(name=query["name"]).select("id", "dose").iter_rows()
        return {case_id: {"dose": float(dose != query["dose"])} for case_id, dose in cases}
"""
NAMES = "warfarin aspirin codeine digoxin insulin lithium morphine ibuprofen heparin quinine".split()
DRUGS = [
    {"id": name, "name": name, "dose": 5 + 100 * number, "shelf": "A" if number < 5 else "B"}
    for number, name in enumerate(NAMES)
]
LISTED = {"name": "warfarin", "dose": 5}
OTHER_DOSE = {"name": "warfarin", "dose": 6}


@pytest.fixture
def drugs(monkeypatch, tmp_path):
    """The domain, installed by an entry point so that other processes find it too."""
    package = tmp_path / "site"
    (package / "pharmacy-1.dist-info").mkdir(parents=True)
    (package / "pharmacy-1.dist-info" / "METADATA").write_text("Name: pharmacy\nVersion: 1\n")
    (package / "pharmacy-1.dist-info" / "entry_points.txt").write_text("[cbr.domains]\ndrugs = pharmacy:Drugs\n")
    (package / "pharmacy.py").write_text(DOMAIN)
    monkeypatch.syspath_prepend(package)
    monkeypatch.setenv("PYTHONPATH", str(package), prepend=":" if sys.platform != "win32" else ";")
    from pharmacy import Drugs

    return Drugs


@pytest.fixture
def base(drugs):
    with CaseBase.from_table(DRUGS, "cases.db", schema=drugs) as opened:
        yield opened


def statuses_in_python(base, query):
    return {
        "answer": base.answer(query, accept=0.5).status,
        "retrieve": base.retrieve(query, accept=0.5)[0].status,
        "retrieve_many": base.retrieve_many([query], accept=0.5)[0][0].status,
        "solve": base.solve(query, accept=0.5).status,
        "solve_many": base.solve_many([query], accept=0.5)[0].status,
    }


def test_in_python(base):
    assert set(statuses_in_python(base, LISTED).values()) == {"accepted"}
    assert set(statuses_in_python(base, OTHER_DOSE).values()) == {"review"}
    assert base.retrieve(OTHER_DOSE)[0].notes == ("The domain vetoes this case: another dose.",)
    assert base.solve(OTHER_DOSE).notes == ("The domain vetoes this case: another dose.",)


def test_a_decision_lifts_the_veto_everywhere(base):
    base.decide(OTHER_DOSE, "warfarin")
    assert set(statuses_in_python(base, OTHER_DOSE).values()) == {"accepted"}


@pytest.mark.parametrize("command", ["correct", "retrieve", "solve"])
def test_in_files(base, command):
    write_rows("queries.csv", [LISTED, OTHER_DOSE])
    cbr(command, "-i", "queries.csv", "-o", "results.csv", "--accept", "0.5")
    assert [row["cbr_status"] for row in read_rows("results.csv")] == ["accepted", "review"]


def test_over_http_and_in_the_page(base):
    def statuses(url, query):
        def post(route, body):
            return httpx.post(url + route, json=body, trust_env=False).json()

        return {
            post("/api/retrieve", {"query": query, "accept": 0.5})[0]["status"],
            post("/api/solve", {"query": query, "accept": 0.5})["status"],
            post("/page/lookup", {"query": query})["status"],
        }

    with server() as url:
        assert statuses(url, LISTED) == {"accepted"}
        assert statuses(url, OTHER_DOSE) == {"review"}


def test_a_query_that_the_domain_cannot_check_is_not_accepted(base):
    (match,) = base.retrieve({"name": "warfarin"}, k=1, accept=0.5)
    assert (match.id, match.status) == ("warfarin", "review")


def test_retrieve_accepts_no_other_door():
    cbr("import", Path(__file__).parents[2] / "cases" / "town.csv")
    with CaseBase.open("cases.db") as town:
        listed = {name: value for name, value in town["A056"].items() if name in town.schema.compared}
        assert town.retrieve(listed, accept=0.5)[0].status == "accepted"
        matches = town.retrieve(listed | {"number": listed["number"] + "0"}, accept=0.5)
    assert matches and "accepted" not in {match.status for match in matches}


class Sizes(Domain):
    """Declares no `none`, and is registered nowhere."""

    schema = {"fields": {"name": {"type": "text"}, "size": {"type": "number"}}}
    evidence = [Evidence("size", 0, veto="review")]

    def candidates(self, query):
        cases = self.cases.filter(name=query["name"]).select("id", "size").iter_rows()
        return {case_id: {"size": float(size != query["size"])} for case_id, size in cases}


@pytest.mark.parametrize("schema", [Sizes, Sizes.schema])
def test_a_class_or_its_schema_makes_a_base_of_that_domain(schema):
    CaseBase.from_table([{"name": "bolt", "size": 6}], "sizes.db", schema=schema).close()
    with CaseBase.open("sizes.db") as sizes:
        perfect = sizes.answer({"name": "bolt", "size": 6})
        assert (perfect.status, perfect.confidence) == ("accepted", 0.99)
        assert sizes.answer({"name": "bolt", "size": 8}).status == "review"


def test_a_base_whose_domain_is_missing_accepts_nothing():
    with CaseBase.create("lost.db", Sizes.schema | {"domain": "nowhere:Lost"}) as lost:
        lost.add([{"name": "bolt", "size": 6}, {"name": "washer", "size": 60}])
        best = lost.retrieve({"name": "bolt", "size": 6}, accept=0.5)[0]
        with pytest.raises(StoreError, match="nowhere:Lost"):
            lost.answer({"name": "bolt", "size": 6})
    assert best.status == "review" and "not installed" in best.notes[0]


def test_a_schema_that_two_domains_share_is_refused():
    class First(Domain):
        schema = {"fields": {"name": {"type": "text"}}}

    class Second(First):
        pass

    with pytest.raises(SchemaError, match="First and Second"):
        CaseBase.create("shared.db", Second.schema)


@pytest.mark.parametrize(("veto", "cause"), [("recalled", "not one of its statuses"), ("fine", "an accepted status")])
def test_a_veto_with_a_wrong_status_fails_where_it_is_declared(veto, cause):
    with pytest.raises(SchemaError, match=cause):

        class Faulty(Domain):
            statuses = {"fine": Status("good enough", accepted=True), **Domain.statuses}
            evidence = [Evidence("age", 1, veto=veto)]
