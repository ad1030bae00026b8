"""Statuses, confidence, intervals, the adjustment grid, and text."""

import json
import random

import numpy as np
import pytest
from support import CASES, as_json, cbr, read_rows, refused, write_rows

from cbr import CaseBase, InputError, SchemaError

TOPICS = {
    "card": ["lost my card", "card was stolen", "new card please", "card is broken"],
    "refund": ["want my money back", "refund the payment", "return the charge", "charged twice"],
    "login": ["forgot my password", "cannot sign in", "app locks me out", "reset the passcode"],
}


def questions(count, seed=0):
    chance, fillers = random.Random(seed), "hello today please help thanks urgent again sorry quick now".split()
    topics = chance.choices(list(TOPICS), k=count)
    return [
        {
            "text": " ".join([*chance.sample(fillers, 3), chance.choice(TOPICS[t]), *chance.sample(fillers, 2)]),
            "topic": t,
        }
        for t in topics
    ]


def houses(count, seed=0):
    chance, rates = random.Random(seed), {"Old Town": 30, "Harbour": 22, "Heath": 15}
    rows = [{"area": chance.randint(30, 200), "district": chance.choice(list(rates))} for _ in range(count)]
    rows = [row | {f"noise{n}": chance.random() for n in range(8)} for row in rows]
    return [
        row | {"price": round(row["area"] * rates[row["district"]] * chance.lognormvariate(0, 0.1))} for row in rows
    ]


@pytest.fixture(scope="module")
def sales():
    with CaseBase.from_table(houses(500), target="price") as base:
        yield base


@pytest.fixture(scope="module")
def desk():
    with CaseBase.from_table(questions(300), target="topic") as base:
        yield base


def test_intervals_hold_as_often_as_they_say(sales):
    rows = houses(400, seed=1)
    truth = np.array([row["price"] for row in rows])
    for coverage in (0.6, 0.9):
        found = sales.solve_many(rows, coverage=coverage).to_frame()
        assert ((found["cbr_low"] <= truth) & (found["cbr_high"] >= truth)).mean() == pytest.approx(coverage, abs=0.08)
    is_right = (found["cbr_solution"] - truth).abs() <= found["cbr_solution"] / 10
    assert found["cbr_confidence"].mean() == pytest.approx(is_right.mean(), abs=0.06)


def test_an_interval_is_wider_where_the_cases_disagree(sales):
    whole, partial = sales.solve({"area": 100, "district": "Heath"}), sales.solve({"area": 100})
    assert partial.high - partial.low > 1.5 * (whole.high - whole.low)


@pytest.mark.parametrize(
    "options", [{}, {"k": 3}, {"method": "vote"}, {"method": "regression"}, {"adapt": lambda *_: 999}]
)
def test_the_grid_sums_to_the_answer(sales, options):
    solution = sales.solve(houses(1, seed=2)[0], **options)
    assert sum(solution.influence) == pytest.approx(1) and min(solution.influence) >= 0
    assert sum(own.influence * own.adjusted for own in solution.grid) == pytest.approx(solution.value)
    for own, match in zip(solution.grid, solution.cases, strict=True):
        assert match.case["price"] + sum(own.adjustments.values()) == pytest.approx(own.adjusted)
        assert len(own.adjustments) <= 9
    assert solution.low <= solution.value <= solution.high


def test_a_larger_case_is_adjusted_down(sales):
    solution = sales.solve({"area": 80, "district": "Harbour"}, where={"area": {">": 120}})
    assert all(own.adjustments["area"] < -300 for own in solution.grid)
    assert solution.value < sum(own.influence * own.value for own in solution.grid) - 300


def test_the_confidence_is_that_of_an_adapted_value(sales, desk):
    query = {"area": 60, "district": "Heath"}
    own = sales.solve(query)
    assert sales.solve(query, adapt=lambda *_: own.value).confidence == pytest.approx(own.confidence)
    assert own.confidence > 0.5
    assert sales.solve(query, adapt=lambda *_: 3 * own.value).status == "no_match"
    assert desk.solve({"text": "lost my card"}, adapt=lambda *_: "login").confidence < 0.05


def test_an_unknown_symbol_is_named(sales):
    query = {"area": 60, "district": "Old Twon"}
    said = ("No case has district 'Old Twon'. The nearest is 'Old Town'.",)
    assert (sales.solve(query).notes, sales.retrieve(query)[0].notes) == (said, said)
    assert sales.solve(query, accept=0.5).status != "accepted"
    assert sales.solve({"district": "old town"}).notes == ()


def test_text_learns_from_the_target_and_nonsense_gets_no_answer(desk):
    rows = questions(100, seed=1)
    found = desk.solve_many(rows)
    assert [own.value for own in found] == [row["topic"] for row in rows]
    assert sum(own.status == "accepted" for own in found) > 85
    assert max(desk.schema.fields["text"].shares.items(), key=lambda pair: pair[1])[0] == "value_difference"
    for text in ("zqx vvk", "what is the weather in Lisbon"):
        assert ((solution := desk.solve({"text": text})).status, solution.value in TOPICS) == ("no_match", True)


def test_labels_that_text_cannot_predict_get_no_confidence():
    chance = random.Random(0)
    rows = [
        {"text": " ".join(f"w{chance.randrange(900)}" for _ in range(8)), "topic": chance.choice("ab")}
        for _ in range(500)
    ]
    with CaseBase.from_table(rows[:400], target="topic") as base:
        assert base.solve_many(rows[400:]).to_frame()["cbr_confidence"].mean() < 0.65


def test_files_and_the_terminal(flats):
    query = ["district=Old Twon", "area=70", "rooms=3"]
    said = cbr("solve", *query).stdout
    assert all(text in said for text in ("90% interval", "The nearest is 'Old Town'", "adjusted", "influence"))
    write_rows("asked.csv", read_rows(CASES / "flats.csv")[:20])
    for command, accept, status in (("solve", 1, "review"), ("retrieve", 1, "review")):
        cbr(command, "--input", "asked.csv", "--output", "out.csv", "--accept", accept)
        assert {row["cbr_status"] for row in read_rows("out.csv")} == {status}
    cbr("solve", "--input", "asked.csv", "--output", "out.csv", "--accept", 0.5)
    rows = read_rows("out.csv")
    assert all(float(row["cbr_low"]) < float(row["cbr_solution"]) < float(row["cbr_high"]) for row in rows)
    assert all((row["cbr_status"] == "accepted") == (float(row["cbr_confidence"]) >= 0.5) for row in rows)


def test_a_hopeless_match_says_so():
    write_rows("cases.csv", questions(60))
    cbr("import", "cases.csv", "--schema", "auto")
    first = read_rows("cases.csv")[0]
    assert as_json("retrieve", "text=zqx vvk")[0]["status"] == "no_match"
    assert as_json("retrieve", *map("=".join, first.items()), "--accept", 0.5)[0]["status"] == "accepted"


def test_vectors_are_stored_once_and_only_new_cases_are_encoded():
    encoded, meanings = [], {"kitten": [1, 0], "cat": [1, 0.1], "lorry": [0, 1], "truck": [0.1, 1], "van": [0.3, 1]}

    def encode(texts):
        encoded.extend(texts)
        return [meanings.get(text, [1, 1]) for text in texts]

    schema = {"fields": {"name": {"type": "text", "measure": "embedding", "model": "python:own"}}}
    CaseBase.from_table([{"name": "cat"}, {"name": "truck"}], "own.db", schema=schema, measures={"own": encode}).close()
    for step, expected in (("kitten", ["kitten"]), ("lorry", ["van", "lorry"]), ("lorry", ["lorry"])):
        encoded.clear()
        with CaseBase.open("own.db", measures={"own": encode}) as base:
            if "van" in expected:
                base.add([{"name": "van"}])
            assert base.retrieve({"name": step})[0].case["name"] == {"kitten": "cat", "lorry": "truck"}[step]
        assert sorted(encoded) == sorted(expected)
    with CaseBase.open("own.db") as base, pytest.raises(SchemaError, match="runs no code"):
        base.retrieve({"name": "bus"})


def test_a_sentence_model():
    write_rows(
        "cases.csv", [{"name": name} for name in ("a small kitten", "a heavy lorry", "fresh bread", "a catalogue")]
    )
    assert "lacks tokenizer.json" in refused("import", "cases.csv", "--embed", "name", "--model", ".")
    try:
        base = CaseBase.from_table("cases.csv", embed="name")
    except SchemaError as error:
        if "cannot be fetched" not in str(error):
            raise
        pytest.skip("the sentence model cannot be fetched")
    assert [base.retrieve({"name": text})[0].id for text in ("big truck", "baguette")] == ["2", "3"]


def test_several_targets():
    write_rows("cases.csv", houses(150))
    cbr("import", "cases.csv", "--target", "price", "--target", "district")
    solution = as_json("solve", "area=100")
    assert solution["others"]["district"]["value"] in ("Old Town", "Harbour", "Heath") and solution["low"]
    cbr("solve", "--input", write_rows("asked.csv", [{"area": 100}]), "--output", "out.csv")
    assert read_rows("out.csv")[0]["cbr_solution_district"] == solution["others"]["district"]["value"]


@pytest.mark.parametrize("options", [{"coverage": 1}, {"accept": 0.2}, {"min_similarity": 2}])
def test_bad_thresholds(sales, options):
    with pytest.raises(InputError, match="must lie"):
        sales.solve({"area": 1}, **options)


def write_model(folder, vectors):
    """Write a sentence model that knows three words."""
    from onnx import TensorProto, helper, numpy_helper, save

    vocabulary = {"cat": 0, "truck": 1, "pet": 2}
    tokenizer = {"model": {"type": "WordLevel", "vocab": vocabulary, "unk_token": "pet"}}
    (folder / "tokenizer.json").write_text(json.dumps(tokenizer))
    graph = helper.make_graph(
        [helper.make_node("Gather", ["table", "input_ids"], ["vectors"])],
        "words",
        [helper.make_tensor_value_info("input_ids", TensorProto.INT64, [None, None])],
        [helper.make_tensor_value_info("vectors", TensorProto.FLOAT, [None, None, 2])],
        [numpy_helper.from_array(np.array(vectors, dtype=np.float32), "table")],
    )
    save(helper.make_model(graph, ir_version=8, opset_imports=[helper.make_opsetid("", 13)]), folder / "model.onnx")


def test_another_model_in_the_same_folder_gets_its_own_vectors(tmp_path):
    schema = {"fields": {"name": {"type": "text", "measure": "embedding", "model": str(tmp_path)}}}
    write_model(tmp_path, [[1, 0], [0, 1], [1, 0.1]])
    CaseBase.from_table([{"name": "cat"}, {"name": "truck"}], "own.db", schema=schema).close()
    write_model(tmp_path, [[0, 1], [1, 0], [0.1, 1]])
    with CaseBase.open("own.db") as base:
        assert base.retrieve({"name": "pet"})[0].case["name"] == "cat"


def test_a_help_desk_reuses_the_nearest_answer_and_retains_a_better_one():
    with CaseBase.from_table(CASES / "answers.csv", target="answer") as base:
        solution = base.solve({"question": "how do I reset a forgotten password"})
        assert "reset link" in solution.value and solution.influence[0] == pytest.approx(1)
        asked = {"question": "do you rent bicycles"}
        assert base.solve(asked).status != "accepted"
        base.retain(asked, "No, but the station does.")
        assert base.solve({"question": "Do you rent out bicycles?"}).value == "No, but the station does."
