"""The domain of docs/extending.md, installed by its entry point, gets every job."""

import json
import subprocess
from pathlib import Path

import httpx
import pytest
from support import CBR, install_examples, read_rows, server, write_rows

ORDERS = {
    "Hex Bolt 6": "B6",
    "butterfly nut 6": "N6",
    "butterfly nut 8": "N8",
    "hex bolt 10": "none",
    "garden hose": "none",
}


def run(*words, keys=None, fails=False):
    result = subprocess.run([*CBR, *words], input=keys, capture_output=True, text=True)
    assert result.returncode == fails and "Traceback" not in result.stderr, result.stderr
    return result.stderr if fails else result.stdout


def answers():
    run("correct", "-i", "orders.csv", "-o", "results.csv")
    return [row["cbr_id"] if row["cbr_status"] == "accepted" else row["cbr_status"] for row in read_rows("results.csv")]


@pytest.fixture(autouse=True)
def parts(monkeypatch):
    install_examples(monkeypatch)
    Path("parts.csv").write_text("id,name\nB6,hex bolt 6\nB8,hex bolt 8\nN6,wing nut 6\nN8,wing nut 8\n")
    write_rows("orders.csv", [{"item": item, "truth": truth} for item, truth in ORDERS.items()])
    run("import", "parts.csv", "--schema", "parts")


def test_batch_review_undo_retain_and_evaluate():
    doubted = answers()
    assert doubted == ["B6", "review", "review", "review", "no_match"]
    assert "It settled 1 other row" in run("review", "-i", "orders.csv", keys="1q")
    assert answers() == ["B6", "N6", "N8", "review", "no_match"]
    run("undo")
    assert answers() == doubted
    write_rows("results.csv", [*read_rows("results.csv")[:4], {"item": "garden hose", "cbr_decision": "new"}])
    run("retain", "-i", "results.csv")
    assert answers()[4] == "1"
    run("undo")
    overall = json.loads(run("evaluate", "-i", "orders.csv", "--json"))["overall"]
    assert (overall["top1"], overall["resolved"]) == (100, 33.33)


def test_the_import_learns_from_practice():
    about = json.loads(run("info", "--json"))
    assert about["weights_from"] == "practice queries"
    assert [row["cost"] for row in about["costs"]] != [7, 3, 1]


def test_the_server_answers():
    with server() as url:
        answer = httpx.post(f"{url}/api/correct", json={"address": "hex bolt 6 8"}, trust_env=False).json()
    assert (answer["status"], answer["notes"]) == ("review", ["a word more or less", "another size"])


def test_a_measure_by_entry_point():
    Path("sizes.toml").write_text('[fields]\nname = { type = "text", measure = "same_size" }')
    run("import", "parts.csv", "--db", "sizes.db", "--schema", "sizes.toml")
    found = json.loads(run("retrieve", "name=any 8", "--db", "sizes.db", "--json"))
    assert [match["id"] for match in found if match["similarity"]] == ["B8", "N8"]


def test_a_base_names_its_missing_domain_and_keeps_its_cases(monkeypatch):
    monkeypatch.delenv("PYTHONPATH")
    assert "Unknown domain 'parts'" in run("correct", "hex bolt 6", fails=True)
    assert "B6" in run("retrieve", "name=hex bolt 6")
