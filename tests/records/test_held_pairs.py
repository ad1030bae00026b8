"""Look-alikes stay apart and are held for a person. Copies come together."""

import random

import pytest
from support import as_json, cbr, read_rows, refused, write_rows

from cbr import CaseBase, InputError

GIVEN = "Alice Brian Clara David Edith Frank Grace Henry Irene James Laura Oscar".split()
TREES = "Alder Birch Cedar Hazel Larch Maple Rowan Spruce".split()
HOME = {"address": "12 Quince St", "city": "Ombray", "phone": "419-555-0101"}


def customers(seed=0, count=120):
    generator = random.Random(seed)
    return [
        {
            "name": f"{generator.choice(GIVEN)} {''.join(generator.choices('bcdfglmnprstaeiou', k=8)).title()}",
            "dob": f"19{generator.randint(30, 99)}-0{generator.randint(1, 9)}-{generator.randint(13, 28)}",
            "address": f"{generator.randint(100, 9999)} {generator.choice(TREES)} Rd",
            "city": generator.choice(["Ombray", "Larkmoor", "Dunmere"]),
            "phone": f"406-{generator.randint(200, 999)}-{generator.randint(1000, 9999)}",
        }
        for _ in range(count)
    ]


def grouped(rows, others=None, **rule):
    """Return the results for some rows, which stand before a file of others."""
    with CaseBase.from_table([*rows, *(customers() if others is None else others)]) as base:
        return base.dedupe(**rule).groups().head(len(rows))


@pytest.mark.parametrize(
    ("one", "other", "conflict"),
    [
        ({"name": "Harold Voss"}, {"name": "Miriam Voss"}, "given name"),
        ({"name": "Maya Voss", "dob": "1959-06-27"}, {"name": "Theo Voss", "dob": "1959-06-27"}, "given name"),
        ({"name": "Paul Voss"}, {"name": "Paula Voss"}, "given name"),
        ({"name": "Ivan Voss Junior"}, {"name": "Ivan Voss Sr."}, "generation"),
        ({"name": "Ivan Voss", "suffix": "Jr"}, {"name": "Ivan Voss", "suffix": "Sr"}, "generation"),
        ({"name": "Ivan Voss", "dob": "1950-02-03"}, {"name": "Ivan Voss", "dob": "1981-11-20"}, "birth date"),
        ({"name": "Ivan Voss", "tax id": "51-0000017"}, {"name": "Ivan Voss", "tax id": "51-0000018"}, "registered id"),
    ],
)
def test_a_conflict_holds_a_pair(one, other, conflict):
    found = grouped([one | HOME | {"email": "voss@example.org"}, other | HOME | {"email": "voss@example.org"}])
    assert found["cbr_entity"].to_list() == ["1", "2"]
    assert found.select("cbr_status", "cbr_held_with").rows() == [("held", "2"), ("held", "1")]
    assert conflict in found["cbr_held_for"][0]


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("William Voss", "Bill Voss"),
        ("Paweł Głowała", "Pawel Glowala"),
        ("Ivan Voss Junior", "Voss, Ivan, Jr."),
        ("Ivan Voss, MD", "I. Voss"),
    ],
)
def test_another_spelling_is_merged(one, other):
    assert grouped([{"name": one} | HOME, {"name": other} | HOME])["cbr_status"].to_list() == ["merged"] * 2


@pytest.mark.parametrize("seed", range(3))
def test_no_household_is_fused_however_damaged_the_file(seed):
    generator = random.Random(seed)
    people = customers(seed, 150)
    slips = [row | {"name": row["name"].replace(" ", "q ")} for row in people[:60]]
    twins = [
        row | {"name": f"{generator.choice(['Yusuf', 'Wanda'])} {row['name'].split()[1]}"} for row in people[40:70]
    ]
    initials = [row | {"name": row["name"].split()[1]} for row in twins[:10]]
    entities = grouped([*people, *slips, *twins, *initials], others=[])["cbr_entity"].to_list()
    assert entities[150:210] == entities[:60]
    assert not set(entities[210:240]) & set(entities[:150])


def test_a_phone_counts_in_any_column():
    rows = [{"name": "Fiona Voss", "mobile": "419-555-0177"}, {"name": "F Voss", "phone": "(419) 555 0177"}]
    others = [row | {"mobile": row["phone"].replace("406", "507")} for row in customers()]
    assert grouped(rows, others)["cbr_entity"].to_list() == ["1", "1"]


def companies():
    tags = ["retail", "software", "energy", "health", "finance", "travel"]
    generator = random.Random(0)
    names = [row["name"].split()[1] for row in customers()]
    return [
        {"company": f"{name} Inc", "tags": ", ".join(generator.sample(tags, 3)), "city": "Ombray"} for name in names
    ]


def test_organisations():
    names = ["Ash Family Fund", "Elm Family Fund", "Voss Library", "Friends of the Voss Library", "Kuvert GmbH"]
    agent = {"address": "1 Quince St", "city": "Ombray", "tags": "retail, energy"}
    rows = [{"company": name} | agent for name in names] + [
        agent | {"company": "KUVERT G M B H", "tags": "health, travel"}
    ]
    with CaseBase.from_table(rows + companies()) as base:
        found = base.dedupe()
    assert found.groups()["cbr_entity"].head(6).to_list() == list("123455")
    assert "'tags' holds tags" in found.notes[0]


def test_equal_rows_are_one_record_whatever_the_fit():
    rows = [{"company": "Voss Co", "city": "Ombray"}, {"company": "VOSS CO", "city": "Ombray"}]
    assert grouped(rows, companies(), accept=1)["cbr_entity"].to_list() == ["1", "1"]


def test_a_range_of_products_stays_apart():
    card = "Voltara Extreme Pro memory card with adapter"
    titles = [f"{card} 64GB", f"{card} 128GB", f"{card}, 64 GB", f"{card} 64GB black", f"{card} 64GB white"]
    entities = grouped([{"title": title} for title in titles], others=[])["cbr_entity"].to_list()
    assert entities[0] == entities[2] != entities[1] and entities[3] != entities[4]


FAMILY = [{"name": name} | HOME for name in ("Harold Voss", "Miriam Voss", "Harry Voss", "Raj Subramani")]


def test_held_pairs_are_counted_and_asked_first_and_an_answer_reaches_the_group():
    rows = [*FAMILY[:2], FAMILY[0] | {"name": "Harld Voss"}, FAMILY[1] | {"name": "Mirian Voss"}]
    cbr(
        "import",
        write_rows("people.csv", [row | {"dob": "1959-06-27"} for row in rows] + customers()),
        "--schema",
        "auto",
    )
    assert as_json("dedupe", "--output", "groups.csv")["held"] == 4
    cbr("dedupe", "--ask", 1, "--output", "pairs.csv")
    (pair,) = read_rows("pairs.csv")
    assert pair["cbr_reason"].startswith("held: the given name differs")
    cbr("retain", "--input", write_rows("pairs.csv", [pair | {"cbr_decision": "same"}]))
    assert as_json("dedupe", "--output", "groups.csv")["held"] == 0
    assert [row["cbr_entity"] for row in read_rows("groups.csv")[:4]] == ["1"] * 4


def test_one_answer_does_not_fuse_two_large_groups():
    def spellings(given):
        return [
            {"name": f"{given} Voss{ending}"} | HOME for ending in ("berg", "burg", "berk", "bert", "berge", "borg")
        ]

    with CaseBase.from_table(spellings("Harold") + spellings("Miriam") + customers()) as base:
        base.decide_pair("1", "7", same=True)
        assert base.dedupe().groups()["cbr_entity"].head(12).n_unique() > 1
        for _ in range(3):
            for one, other in base.dedupe().questions(1).select("id", "other_id").rows():
                base.decide_pair(one, other, same=int(one) <= 12 and int(other) <= 12)
        assert base.dedupe().groups()["cbr_entity"].head(12).n_unique() == 1


def test_she_says_what_a_duplicate_is():
    neighbour = FAMILY[1] | {"address": "14 Quince St", "phone": "419-555-0999", "name": "Nora Voss"}
    assert grouped([*FAMILY, neighbour], level="household")["cbr_entity"].to_list() == list("11145")

    moved = [FAMILY[0], FAMILY[0] | {"city": "Dunmere"}]
    assert grouped(moved)["cbr_entity"].to_list() == ["1", "1"]
    assert grouped(moved, agree="city")["cbr_status"].to_list() == ["apart"] * 2
    assert grouped(moved, accept=1)["cbr_status"].to_list() == ["held"] * 2
    with pytest.raises(InputError, match="Did you mean 'city'"):
        grouped(moved, agree="citty")
    with pytest.raises(InputError, match="Households need"):
        grouped([{"title": "a lamp"}], others=[], level="household")


def test_her_own_weights_and_measures_count():
    rows = [{"title": "a history of glass", "code": "x"}, {"title": "a history of glass", "code": "y"}]

    def entities(code, **measures):
        schema = {"fields": {"title": {"type": "text"}, "code": {"type": "symbol"} | code}}
        with CaseBase.from_table(rows, schema=schema, measures=measures) as base:
            return base.dedupe().groups()["cbr_entity"].to_list()

    assert entities({}) == ["1", "1"]
    assert entities({"weight": 3}) == ["1", "2"]
    assert entities({"weight": 3, "measure": "python:any"}, any=lambda one, other: 1) == ["1", "1"]


def test_evaluate_scores_duplicates_without_looking_at_the_truth():
    people = [row | {"who": f"person {n}"} for n, row in enumerate(customers(count=40))]
    moved = people[1] | {"address": "9 Elm St", "phone": "", "dob": "", "city": "", "name": "Zed Quarvo"}
    cbr("import", write_rows("people.csv", [*people, people[0], moved]), "--schema", "auto")
    scores = as_json("evaluate", "--entity", "who")["scores"]
    assert (scores["precision"], scores["recall"], scores["f1"]) == (100, 50, 66.67)
    truth = write_rows("truth.csv", [{"id": 1, "entity": "a"}, {"id": 41, "entity": "a"}])
    assert "100.00" in cbr("evaluate", "--entity", "entity", "--input", truth).stdout
    assert "Did you mean" in refused("evaluate", "--entity", "whom")
