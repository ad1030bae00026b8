"""Checking a sample of accepted rows, and the bound that follows from it."""

import random
from pathlib import Path

import numpy as np
import pytest
from scipy.stats import beta
from support import CASES, as_json, cbr, corrected, read_rows, refused, write_rows

from cbr import CaseBase
from cbr.learning.error_bound import most_wrong


def drawn(chance, weights, is_wrong):
    order = np.argsort(chance.exponential(size=len(weights)) / weights)
    return weights[order], is_wrong[order]


@pytest.mark.parametrize(("wrong_light", "wrong_heavy"), [(60, 0), (0, 60), (15, 15), (400, 100)])
def test_the_bound_holds_wherever_the_errors_are_and_whenever_she_stops(wrong_light, wrong_heavy):
    chance = np.random.default_rng(0)
    weights = np.repeat([1, 2], [1600, 400])
    is_wrong = np.isin(np.arange(2000), [*range(wrong_light), *range(1600, 1600 + wrong_heavy)])
    failures = 0
    for _ in range(200):
        order, verdicts = drawn(chance, weights, is_wrong)
        failures += min(most_wrong(order, verdicts[:size]) for size in range(30, 301, 45)) < is_wrong.sum()
    assert failures <= 10


@pytest.mark.parametrize("wrong", [0, 3, 30])
def test_the_bound_is_not_much_looser_than_that_of_a_fixed_uniform_sample(wrong):
    verdicts = np.arange(300) % 10 == 0
    verdicts[10 * wrong :] = False
    exact = beta.ppf(0.95, wrong + 1, 300 - wrong)
    assert exact <= most_wrong(np.ones(200_000), verdicts) / 200_000 <= 1.6 * exact


def test_checking_all_leaves_no_doubt():
    assert most_wrong(np.array([2, 1, 1]), np.array([True, False, True])) == 2


@pytest.fixture
def typed():
    doors = [{"address": f"{number} Juniper Ave, Ashby"} for number in range(1, 401)]
    cbr("import", write_rows("list.csv", doors))
    slips = [{"address": row["address"].replace("Juniper", "Junipre")} for row in doors[:200]]
    return write_rows("typed.csv", [*slips, *doors[200:], {"address": "PO Box 4"}])


def checking(source, size, keys, *flags):
    return cbr("review", "--input", source, "--sample", size, *flags, keys=keys).stdout


def test_a_check_goes_on_under_any_name_and_shows_in_the_summary_and_the_report(typed):
    corrected(typed)
    first = checking("results.csv", 90, "y" * 40 + "q")
    assert "You checked 40 of 400 accepted rows, and none was wrong. At least 8" in first
    second = checking(typed, 90, "y" * 99)
    sentence = second.splitlines()[-1]
    assert second.count("Is the first one right?") == 50 and sentence.startswith("You checked 90 of 400")
    assert (first + second).count("[Junipre]") > 52
    assert sentence in " ".join(cbr("correct", "-i", typed, "-o", "out.csv", "--report", "r.html").stderr.split())
    assert sentence in Path("r.html").read_text() and as_json("info")["decisions"] == 0
    assert (
        as_json("correct", "-i", write_rows("other.csv", [{"address": "PO Box 1"}]), "-o", "o.csv")["checked"] is None
    )


def test_a_wrong_row_is_decided_stays_counted_and_leads_to_its_like(typed):
    write_rows(typed, read_rows(typed)[:200])
    said = checking(typed, 5, "nrynrq")
    assert "199 other accepted rows had the same repair (street: JUNIPRE -> JUNIPER)" in said
    assert "197 rows left with the repair" in said and as_json("info")["decisions"] == 2
    assert "of 200 accepted rows, and 1 was wrong" in as_json("correct", "-i", typed, "-o", "out.csv")["checked"]
    cbr("undo", "1")
    assert as_json("correct", "-i", typed, "-o", "out.csv")["checked"] is None


def test_enter_checks_nothing_and_a_check_can_be_undone(typed):
    assert "Nothing is checked yet" in checking(typed, 5, "\n\nysuuq")
    assert "--sample" in refused("review", "--input", typed, "--sample", 5, "--skipped")


def test_rows_that_are_accepted_later_must_be_drawn_too(typed):
    rows = read_rows(typed)
    checking(write_rows("part.csv", rows[10:]), 200, "y" * 200)
    said = as_json("correct", "-i", typed, "-o", "out.csv")["checked"]
    assert "You checked 200" not in said and "accepted since" in said


def test_a_table_is_offered_the_threshold_that_her_answers_support():
    chance = random.Random(0)
    words = ["".join(chance.choices("abdeiklmnorstu", k=7)) for _ in range(300)]
    titles = [" ".join(chance.sample(words, 5)) for _ in range(80)]
    cbr("import", write_rows("cases.csv", [{"title": title} for title in titles]), "--schema", "auto")
    asked = [{"title": title if number % 2 else title[:-13]} for number, title in enumerate(titles[:30])]
    with CaseBase.open("cases.db") as base:
        confidences = {answer.text: answer.confidence for answer in base.answer_many(asked)}
    least_sure = min(confidences, key=confidences.get)
    source = write_rows("asked.csv", asked)
    for _ in asked:
        card = checking(source, 30, "q", "--accept", 0.5)
        is_least_sure = f"typed  {least_sure}\n" in card.replace("[", "").replace("]", "")
        said = checking(source, 30, "sq" if is_least_sure else "yq", "--accept", 0.5)
    assert "1 was wrong" in said and "Your answers support a threshold of" in said
    assert float(said.split("--accept ")[-1].strip(".\n")) > confidences[least_sure]


def test_merged_cases_are_checked():
    cbr("import", CASES / "people.csv", "--schema", "auto")
    before = as_json("dedupe", "-o", "groups.csv")["entities"]
    assert "You checked 2 of" in cbr("review", "--sample", 2, keys="yn").stdout
    after = as_json("dedupe", "-o", "groups.csv")
    assert after["entities"] == before + 1 and "merged cases, and 1 was wrong" in after["checked"]


@pytest.mark.parametrize(
    "text", ["Total: 312", "312 records", "Page 1 of 3", "(1) As of June 30, 2024", "1 Excludes all exempt parcels."]
)
def test_totals_and_footnotes_are_no_addresses(corrector, text):
    assert corrector.correct(text).status == "not_street"


@pytest.mark.parametrize("text", ["312 Records Way", "1 Total Plaza", "* 12 Zebra Rd", "9 Old mill road by the barn."])
def test_an_unknown_street_is_no_footnote(corrector, text):
    assert corrector.correct(text).reason != "not_address"
