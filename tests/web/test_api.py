"""The JSON API and its guards, on a real server."""

import http.client
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import httpx
import pytest
from support import CASES, TYPED, as_json, cbr, read_rows, refused, server, write_rows


def client(url, **options):
    return httpx.Client(base_url=url, trust_env=False, timeout=60, **options)


@pytest.fixture
def api(town):
    with server() as url, client(url) as opened:
        yield opened


def test_answers_equal_the_command_lines(api):
    expected = as_json("correct", "12 n mian st")
    assert api.post("/api/correct", json={"address": "12 n mian st"}).json() == expected
    assert api.post("/api/correct-many", json={"addresses": ["12 n mian st", None]}).json()[0] == expected
    assert api.post("/api/retrieve", json={"query": {"street": "mian"}}).json() == as_json("retrieve", "street=mian")
    assert api.get("/api/info").json() == as_json("info")
    assert api.post("/api/retain", json={"decisions": [{"address": "the mill", "decision": "A001"}]}).is_success
    assert as_json("correct", "the mill")["id"] == "A001"
    assert api.post("/api/undo").json()["undone"]
    assert "nothing to undo" in api.post("/api/undo").json()["detail"]


def test_look_ups_at_once_equal_those_one_at_a_time(api):
    texts = [row["address"] for row in read_rows(TYPED)] * 3

    def correct(text):
        return api.post("/api/correct", json={"address": text}).json()

    with ThreadPoolExecutor(12) as pool:
        assert list(pool.map(correct, texts)) == list(map(correct, texts))


def finish(api, route, body):
    api.post(route, json=body).raise_for_status()
    while (progress := api.get("/page/progress").json())["running"]:
        continue
    assert progress["error"] is None


def test_a_card_decides_nothing_once_its_row_is_read_from_another_column(api):
    api.put("/page/upload/file?name=two.csv", content="home,work\n721 Old Quarry Rd,5 Zebra Way\n")
    finish(api, "/page/answer", {"columns": {"address": "home"}})
    group = api.post("/page/review", json={"action": "show"}).json()["card"]
    finish(api, "/page/answer", {"columns": {"address": "work"}})
    for action in ("decide", "skip"):
        step = {"action": action, "row": group["row"], "value": "A054", "stamp": group["stamp"]}
        assert "Nothing was stored" in api.post("/page/review", json=step).json()["detail"]


def test_the_page_undoes_no_action_of_another_time(api):
    api.post("/api/retain", json={"decisions": [{"address": "the mill", "decision": "A001"}]}).raise_for_status()
    (item,) = api.get("/page/history").json()["rows"]
    assert "another list" in api.post("/page/undo", json={"action": 1, "at": "2001-01-01"}).json()["detail"]
    assert api.post("/page/undo", json={"action": 1, "at": item["at"]}).is_success
    assert as_json("info")["decisions"] == 0


def test_a_files_columns_are_found_anew_for_a_list_with_other_fields(api):
    api.put("/page/upload/file?name=both.csv", content="address,colour\n2 N Main St,red\n")
    finish(api, "/page/answer", {"columns": {"address": "address"}})
    api.put("/page/upload/list?name=paints.csv", content="colour,size\nred,1\nblue,2\n")
    finish(api, "/page/import?how=again", {"kind": "records"})
    finish(api, "/page/answer", {})
    assert api.get("/page/summary").json()["columns"]["colour"] == "colour"


def test_solving(flats):
    with server() as url, client(url) as api:
        assert api.post("/api/solve", json={"query": {"area": 70}}).json() == as_json("solve", "area=70")
        assert api.post("/api/retain", json={"decisions": [{"query": {"area": 70}, "decision": 5}]}).is_success
        assert as_json("solve", "area=70")["value"] == 5


def test_foreign_hosts_and_sites_are_refused(api):
    assert api.get("/api/info", headers={"host": "elsewhere.example"}).status_code == 400
    body = {"decisions": [{"address": "the mill", "decision": "A001"}]}
    for headers in ({"origin": "http://elsewhere.example"}, {"origin": "null"}, {"sec-fetch-site": "same-site"}):
        assert api.post("/api/retain", json=body, headers=headers).status_code == 403
    assert as_json("history")["actions"] == []


def test_limits_and_bad_files(api):
    assert api.post("/api/correct-many", json={"addresses": ["x"] * 10_001}).status_code == 413
    connection = http.client.HTTPConnection(api.base_url.host, api.base_url.port)
    connection.request("PUT", "/page/upload/file?name=a.csv", headers={"content-length": str(10**10)})
    assert connection.getresponse().status == 413
    assert api.post("/api/correct", content=iter([b" " * 2**20] * 6)).status_code == 413
    Path("bad.csv").write_text('a,address\n1,"x\n')
    told = api.put("/page/upload/file?name=bad.csv", content=Path("bad.csv").read_bytes()).json()["detail"]
    assert told in refused("correct", "--input", "bad.csv")
    surrogate = api.post(
        "/api/correct", content=b'{"address": "\\ud800"}', headers={"content-type": "application/json"}
    )
    assert surrogate.status_code == 422


def test_a_files_name_is_never_a_path_or_a_header(api):
    api.put("/page/upload/file", params={"name": '../../é"\r\nx-set: 1.csv'}, content=TYPED.read_bytes())
    download = api.get("/page/download")
    assert download.text.startswith("account,address,cbr_status")
    assert "x-set" not in download.headers
    assert {path.name for path in Path().rglob("*.csv")} == {"input.csv", "results.csv"}


def test_another_address_needs_a_token(town):
    assert "needs a token" in refused("serve", "--host", "0.0.0.0")
    with server("--token", "sesame") as url, client(url) as api:
        assert api.get("/api/info", headers={"authorization": "Bearer wrong"}).status_code == 401
        assert api.get("/api/info", headers={"authorization": "Bearer sesame"}).is_success
        assert api.get("/?token=sesame", follow_redirects=True).is_success


def test_eight_clients_lose_no_decision(api):
    def work(number):
        with client(api.base_url) as own:
            for step in range(5):
                text = f"mill {number} door {step}"
                own.post("/api/retain", json={"decisions": [{"address": text, "decision": "A001"}]}).raise_for_status()
                assert own.post("/api/correct", json={"address": text}).json()["id"] == "A001"
                own.get("/api/history").raise_for_status()

    with ThreadPoolExecutor(8) as pool:
        list(pool.map(work, range(8)))
    assert as_json("info")["decisions"] == 40


@pytest.mark.parametrize("base", ["town", "flats"])
def test_schemathesis_finds_no_server_error(request, base):
    request.getfixturevalue(base)
    with server() as url:
        command = [Path(sys.executable).with_name("schemathesis"), "run", f"{url}/openapi.json", "--seed", "1"]
        command += ["--checks", "not_a_server_error", "--max-examples", "15", "--phases", "coverage,fuzzing"]
        command += ["--suppress-health-check", "too_slow", "--request-timeout", "60"]
        result = subprocess.run(command, capture_output=True, text=True)
    assert result.returncode == 0, result.stdout


def test_a_files_own_decisions_follow_their_edition_and_give_way_to_later_ones(api):
    typed = 'address,cbr_decision\n"20 Main St",A011\n"the mill",A001\n'
    api.put("/page/upload/file?name=decided.csv", content=typed)
    assert api.get("/page/summary").json()["pending"] == 2
    api.post("/page/review", json={"action": "decide", "row": 0, "value": "none"}).raise_for_status()
    rows = read_rows(CASES / "town.csv")
    renumbered = [row | {"id": other["id"]} for row, other in zip(rows, [*rows[1:], rows[0]], strict=True)]
    cbr("import", write_rows("next.csv", renumbered), "--replace")
    assert api.get("/page/summary").json()["pending"] == 1
    api.post("/page/retain", json={}).raise_for_status()
    assert api.get("/page/summary").json()["pending"] == 0
    assert [own["id"] for own in api.get("/page/rows").json()["rows"]] == [None, "A002"]
