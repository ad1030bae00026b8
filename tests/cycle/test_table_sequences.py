"""Random sequences of the life of a table without ids, against a plain model that knows people only by name."""

import tempfile
from pathlib import Path

from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import (
    RuleBasedStateMachine,
    initialize,
    invariant,
    precondition,
    rule,
    run_state_machine_as_test,
)
from support import cbr, write_rows

from cbr import CaseBase

PEOPLE = {
    "Ada Quill": "Larkmoor",
    "Boris Tenn": "Dunmere",
    "Cyd Okafor": "Harwick",
    "Dov Lindqvist": "Pell",
    "Eun Marsh": "Stavely",
    "Fitz Wyvern": "Orrin",
}
# These are like nobody's name, so only a decision can give them a case.
NICKNAMES = ["zzz", "xjx"]
EDITIONS = st.lists(st.sampled_from(list(PEOPLE)), min_size=4, unique=True)
PICKS = st.integers(0, 9)
SCHEMA = '[fields.name]\ntype = "name"\n[fields.city]\ntype = "symbol"\n'


class Life(RuleBasedStateMachine):
    @initialize(names=EDITIONS)
    def start(self, names):
        self.folder = Path(tempfile.mkdtemp(dir="."))
        self.db = self.folder / "people.db"
        (self.folder / "schema.toml").write_text(SCHEMA)
        self.load(self.db, names, "--schema", self.folder / "schema.toml")
        self.base = CaseBase.open(self.db)
        self.listed = names
        self.removed = set()
        self.decided = {}
        self.pair = set()

    def teardown(self):
        if hasattr(self, "base"):
            self.base.close()

    def load(self, db, names, *flags):
        rows = [{"name": name, "city": PEOPLE[name]} for name in names]
        cbr("import", write_rows(self.folder / "people.csv", rows), "--db", db, *flags)

    def present(self):
        return [name for name in self.listed if name not in self.removed]

    def pick(self, number):
        names = self.present()
        name = names[number % len(names)]
        return name, next(case["id"] for case in self.base if case["name"] == name)

    @rule(names=EDITIONS)
    def replace(self, names):
        self.load(self.db, names, "--replace")
        self.listed = names
        # A removal ends when the list itself drops the row.
        self.removed &= set(names)

    @rule(nickname=st.sampled_from(NICKNAMES), number=PICKS)
    def decide(self, nickname, number):
        name, case_id = self.pick(number)
        self.base.decide({"name": nickname}, case_id)
        self.decided[nickname] = name

    @precondition(lambda self: not self.pair)
    @rule(number=PICKS)
    def say_same(self, number):
        name, case_id = self.pick(number)
        other_name, other_id = self.pick(number + 1)
        self.base.decide_pair(case_id, other_id, same=True)
        self.pair = {name, other_name}

    @precondition(lambda self: not self.removed)
    @rule(number=PICKS)
    def remove(self, number):
        name, case_id = self.pick(number)
        self.base.remove(case_id)
        self.removed.add(name)

    @rule()
    def export_to_a_base_with_another_order(self):
        exported = Path(tempfile.mkdtemp(dir=self.folder))
        cbr("export", exported, "--db", self.db)
        copy = exported / "copy.db"
        self.load(copy, self.present()[::-1], "--schema", exported / "schema.toml")
        for table in ("decisions.csv", "pairs.csv"):
            if (exported / table).exists():
                cbr("retain", "--db", copy, "--input", exported / table)
        with CaseBase.open(copy) as base:
            self.check(base)

    @invariant()
    def answers_are_the_model_s(self):
        self.check(self.base)

    def check(self, base):
        present = set(self.present())
        assert {case["name"] for case in base} == present

        answers = base.answer_many([{"name": nickname} for nickname in NICKNAMES])
        accepted = {
            text: answer.case["name"] for text, answer in zip(NICKNAMES, answers, strict=True) if answer.accepted
        }
        assert accepted == {nickname: name for nickname, name in self.decided.items() if name in present}

        groups = base.dedupe().groups()
        joined = set(groups.filter(groups["cbr_size"] > 1)["name"])
        assert joined == (self.pair if self.pair <= present else set())


def test_a_table_s_life():
    run_state_machine_as_test(Life, settings=settings(max_examples=8, stateful_step_count=15))
