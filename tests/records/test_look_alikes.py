"""With no labels, a match is accepted only where nothing conflicts and no stranger comes as near."""

import random

import pytest

from cbr import CaseBase

MAKERS = "Alder Birch Cedar Dunlin Egret Falcon Garnet Hazel Indigo Jasper Kestrel Lupine".split()
THINGS = ["kettle", "toaster", "blender", "ladder"]
FILLER = [{"title": f"{maker} {thing}"} for maker in MAKERS for thing in THINGS]
GIVEN = "Alice Brian Clara David Edith Frank Grace Henry Irene James Laura Oscar".split()
PEOPLE = [
    {"name": f"{given} {maker}{ending}"}
    for given, maker in zip(GIVEN, MAKERS, strict=True)
    for ending in ("by", "ford", "wood")
]


def best(cases, query):
    with CaseBase.from_table(cases) as base:
        return base.retrieve(query, k=1, accept=0.5)[0]


@pytest.mark.parametrize(
    ("listed", "typed"),
    [
        ("Card 64GB", "Card 128GB"),
        ("Card 64 GB", "Card 1TB"),
        ("Card 164GB", "Card 64GB"),
        ("Oil 750ml", "Oil 3 Liters"),
        ("Oil 1,5 l", "Oil 5 l"),
        ("TV UG-65FF160F", "TV UG-45FF160F"),
        ("TV UG-65FF160F", "TV UG-65FF160G"),
        ("Studio 2007", "Studio 2008"),
        ("Editor 2.5", "Editor 2.6"),
        ("Camera Mark II", "Camera Mark III"),
    ],
)
def test_another_size_code_or_version_is_a_veto(listed, typed):
    match = best([*FILLER, {"title": f"Zorvex Prime {listed}"}], {"title": f"Zorvex Prime {typed}"})
    assert listed in match.case["title"]
    assert match.status != "accepted" and "differs" in match.notes[0]


@pytest.mark.parametrize(
    ("listed", "typed"),
    [
        ("Card 64GB", "Card 64 gb"),
        ("Card 64GB", "Card"),
        ("Card 1TB", "Card 1000GB"),
        ("Oil 1.5L", "Oil 1500 ml"),
        ("TV UG-65FF160F", "TV UG65FF160F"),
        ("Camera Mark II", "Camera Mark 2"),
        ("Editor 7", "Editor 7.0"),
    ],
)
def test_another_spelling_or_an_omission_is_none(listed, typed):
    match = best([*FILLER, {"title": f"Zorvex Prime {listed}"}], {"title": f"Zorvex Prime {typed}"})
    assert (match.status, match.notes) == ("accepted", ())


def test_no_model_is_accepted_for_its_unlisted_neighbour():
    generator = random.Random(0)
    titles = [f"{generator.choice(MAKERS)} QX-{number}T monitor" for number in generator.sample(range(1000, 9999), 80)]
    with CaseBase.from_table([{"title": title} for title in titles[:60]]) as base:
        found = base.retrieve_many([{"title": title} for title in titles], k=3)
    statuses = [[match.status == "accepted" for match in matches] for matches in found]
    assert statuses == [[True, False, False]] * 60 + [[False] * 3] * 20


@pytest.mark.parametrize(
    ("listed", "typed", "is_accepted"),
    [
        ("Sonny Quarvo", "Mary Quarvo", False),
        ("Paul Quarvo", "Paula Quarvo", False),
        ("Duncan D. Quarvo", "Duncan L. Quarvo", False),
        ("Howard Quarvo Sr.", "Howard Quarvo Jr.", False),
        ("Howard Quarvo", "Howard Quarvo Junior", False),
        ("William Quarvo", "Bill Quarvo", True),
        ("Howard Earl Quarvo", "Quarvo, Howard E.", True),
        ("Paweł Quarvo", "Pawel Quarvo", True),
    ],
)
def test_a_column_of_people_is_known_by_its_values(listed, typed, is_accepted):
    with CaseBase.from_table([*PEOPLE, {"name": listed}]) as base:
        match = base.retrieve({"name": typed}, k=1, accept=0.5)[0]
        assert base.schema.fields["name"].type == "name"
    assert (match.case["name"], match.status == "accepted") == (listed, is_accepted)


def test_a_base_of_near_neighbours_asks_for_more_than_one_of_distant_ones():
    words = [f"{maker}{thing}" for maker in MAKERS for thing in THINGS]
    twins = [
        {"title": f"{word} lamp with {other} shade{extra}"}
        for word, other in enumerate(words)
        for extra in ("", " kit")
    ]
    query = {"title": "Zorvex Prime speaker stand"}
    listed = {"title": "Zorvex Prime speaker"}
    assert best([*twins, listed], query).confidence < best([*twins[::2], listed], query).confidence - 0.01


def test_a_base_that_never_learned_is_fitted_when_asked():
    with CaseBase.create("shop.db", {"fields": {"title": {"type": "text", "measure": "trigrams"}}}) as base:
        base.add(FILLER[:3])
        assert base.retrieve({"title": "Alder kettle"})[0].status == "accepted"
        assert "too few cases" in base.retrieve({"title": "Alder ketle"})[0].notes[0]
        base.add([*FILLER[3:], {"title": "Zorvex Prime speaker"}])
        assert base.retrieve({"title": "Zorvex Prime speakr"})[0].status == "accepted"
        assert base.retrieve({"title": "Alder"})[0].status != "accepted"


def test_three_tickets_accept_only_themselves():
    tickets = [("cannot log in to my account", "login"), ("reset my password", "login"), ("invoice is wrong", "bill")]
    schema = {"fields": {"text": {"type": "text"}, "topic": {"type": "symbol"}}, "target": "topic"}
    with CaseBase.create("desk.db", schema) as base:
        base.add([{"text": text, "topic": topic} for text, topic in tickets])
        assert base.solve({"text": "refund my payment"}).status != "accepted"
        assert base.solve({"text": "reset my password"}).status == "accepted"


def test_two_tickets_on_one_topic_are_no_duplicates():
    tickets = [{"subject": f"The {thing} of {maker} is not working"} for maker in MAKERS for thing in THINGS]
    tickets.append({"subject": "Fix the code style in JMXJsonServlet"})
    with CaseBase.from_table(tickets) as base:
        assert base.retrieve({"subject": "Fix a typo in JMXJsonServlet"})[0].status == "review"
        assert base.retrieve({"subject": "fix code style in the JMXJsonServlet"})[0].status == "accepted"
        assert base.retrieve({"subject": "Revert: fix the code style in JMXJsonServlet"})[0].status == "review"
