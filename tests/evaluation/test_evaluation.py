import json
import random
import re
import subprocess
import sys
from pathlib import Path

import pytest
from support import SHARED, as_json, cbr, corrected, needs_shared, refused, write_rows


def import_noise(count):
    chance = random.Random(0)
    rows = [{"x": chance.random(), "<y>": chance.random(), "kind": chance.choice(["<b>", "$a$"])} for _ in range(count)]
    cbr("import", write_rows("noise.csv", rows), "--target", "kind")


@pytest.mark.parametrize(("split", "tested"), [("kfold", 40), ("holdout", 12), ("subsampling", 36), ("loo", 40)])
def test_held_out_cases_are_never_learned_from(split, tested):
    import_noise(40)
    result = as_json("evaluate", "--split", split, "--folds", 3, "--learner", "1-nn")
    assert sum(map(sum, result["confusion"]["counts"])) == tested
    assert all(row["accuracy"] < 80 for row in result["scores"].values())


def test_a_test_file_is_predicted():
    import_noise(40)
    assert as_json("evaluate", "--input", "noise.csv", "--learner", "rote")["scores"]["rote"]["accuracy"] == 100


def test_numbers_lazy_beside_eager(flats):
    scores = as_json("evaluate", "--folds", 3)["scores"]
    assert {row["kind"] for row in scores.values()} == {"lazy", "eager"}
    ours = scores["case-based"]
    assert ours["interval"][0] < ours["mae"] < ours["rmse"] < scores["1-nn"]["rmse"]


def test_too_few_cases_for_the_folds():
    import_noise(6)
    assert "'kind' has only 6 values" in refused("evaluate")


def test_the_report_stands_alone_and_keeps_text_as_text():
    import_noise(30)
    cbr("evaluate", "--folds", 2, "--report", "report.html")
    page = Path("report.html").read_text()
    assert all(part in page for part in ("Voronoi", "confusion matrix", "worst errors", "&lt;b&gt;"))
    assert "<b>" not in page
    assert not re.search(r'(src|href)="(?!data:)', page)


def test_retrieval_figures(town):
    rows = [
        {"address": "105 Juniper Ave, Larkmoor OH", "truth": "A025", "kind": "clean"},
        {"address": "12 n mian st", "truth": "A005", "kind": "typo+short"},
        {"address": "20 Main St", "truth": "A019", "kind": "short"},
        {"address": "103 Juniper Ave", "truth": "none", "kind": "short"},
    ]
    result = as_json("evaluate", "--input", write_rows("labelled.csv", rows), "--report", "report.html")
    figures = [result["overall"][name] for name in ("top1", "recall_at_k", "mrr", "precision", "wrong")]
    assert figures == [66.67, 100, 0.8333, 66.67, 1]
    assert result["by_kind"]["short"]["queries"] == 3
    assert {name: row["top1"] >= 33 for name, row in result["scores"].items()} == dict.fromkeys(
        ["case-based", "k-nn", "bayes", "tf-idf", "exact"], True
    )
    assert "103 Juniper Ave" in Path("report.html").read_text()


def test_an_unknown_truth_names_its_row(jobs):
    write_rows("labelled.csv", [{"skills": "sql", "truth": "J01"}, {"skills": "sql", "truth": "J99"}])
    assert "'truth', row 3" in refused("evaluate", "--input", "labelled.csv")


@needs_shared
def test_agrees_with_the_suites_scorer():
    suite = SHARED / "addresses" / "hard"
    cbr("import", suite / "reference.csv")
    corrected(suite / "queries.csv")
    command = [sys.executable, SHARED / "tools" / "score.py", suite / "queries.csv", "results.csv", "--json"]
    theirs = json.loads(subprocess.check_output(command))
    ours = as_json("evaluate", "--input", suite / "queries.csv")["overall"]
    assert {name: ours[name] for name in theirs} == theirs
    assert theirs["wrong"] == 0
    assert theirs["resolved"] >= 95


def test_a_fold_with_one_class_leaves_an_eager_rival_out():
    rows = [{"size": size, "kind": "usual" if size else "rare"} for size in range(8)]
    cbr("import", write_rows("few.csv", rows), "--target", "kind")
    result = as_json("evaluate", "--folds", "2", "--learner", "discriminant", "--learner", "1-nn")
    assert "1-nn" in result["scores"]
    assert "only one class" in result["notes"][0]
