"""Random sequences of a list's life, against a plain model. No accepted answer names a case that was not chosen."""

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
from support import cbr, invoke, read_rows, write_rows

from cbr.address import Corrector

DOORS = ["1 ELM ST", "3 ELM ST", "5 ELM ST", "2 OAK RD", "4 OAK RD"]
OWN = ["70 MILL LN", "90 FORGE WAY"]
# These are no addresses, so only a decision can give them a case.
NAMES = ["the bakery", "the school", "the forge"]
EDITIONS = st.lists(st.sampled_from(DOORS), min_size=2, unique=True)


class Life(RuleBasedStateMachine):
    """The model is the listed doors, the added ones, and each name's door. It knows no ids."""

    @initialize(doors=EDITIONS)
    def start(self, doors):
        self.folder = Path(tempfile.mkdtemp(dir="."))
        self.db, self.files, self.past = self.folder / "list.db", [], []
        self.listed, self.added, self.decided = doors, frozenset(), {}
        self.corrector = Corrector.create(self.db, [{"address": door} for door in doors])

    def teardown(self):
        if hasattr(self, "corrector"):
            self.corrector.close()

    def remember(self, kind):
        if kind == "replace":
            self.past = []
        self.past.append((kind, self.listed, self.added, dict(self.decided)))

    def doors(self):
        return [*self.listed, *sorted(self.added)]

    @rule(doors=EDITIONS)
    def replace(self, doors):
        Corrector.create(self.db, [{"address": door} for door in doors], replace=True).close()
        self.remember("replace")
        self.listed = doors

    @rule(name=st.sampled_from(NAMES), pick=st.integers(0, 9))
    def correct_and_decide(self, name, pick):
        door, path = self.doors()[pick % len(self.doors())], self.folder / f"{len(self.files)}.csv"
        cbr("correct", "--db", self.db, "-i", write_rows(self.folder / "in.csv", [{"address": name}]), "-o", path)
        write_rows(path, [row | {"cbr_decision": self.corrector.correct(door).id} for row in read_rows(path)])
        self.files.append((path, name, door, set()))

    @precondition(lambda self: self.files)
    @rule(pick=st.integers(0, 9))
    def retain(self, pick):
        path, name, door, absences = self.files[pick % len(self.files)]
        actions = len(self.corrector.base.history())
        result = invoke("retain", "--db", self.db, "--input", path)
        # Only a case that has been gone since may be refused.
        assert result.exit_code == 0 or absences and "row 2:" in result.stderr, result.stderr
        if len(self.corrector.base.history()) > actions:
            self.remember("retain")
        if result.exit_code == 0:
            self.decided[name] = door

    @rule(door=st.sampled_from(OWN))
    def add(self, door):
        if door not in self.added:
            self.corrector.add(door)
            self.remember("retain")
            self.added |= {door}

    @precondition(lambda self: self.past)
    @rule()
    def undo(self):
        kind, self.listed, self.added, self.decided = self.past.pop()
        assert self.corrector.base.undo().kind == kind

    @rule()
    def reopen(self):
        self.corrector.close()
        self.corrector = Corrector.open(self.db)

    @rule()
    def export(self):
        out = Path(tempfile.mkdtemp(dir=self.folder))
        cbr("export", out, "--db", self.db)
        with Corrector.create(out / "copy.db", out / "cases.csv") as copy:
            cbr("retain", "--db", out / "copy.db", "--input", out / "decisions.csv")
            self.check(copy)

    @invariant()
    def answers_are_the_model_s(self):
        self.check(self.corrector)
        for _, _, door, absences in self.files:
            absences.update({door} - set(self.doors()))

    def check(self, corrector):
        answers = corrector.correct_many([*NAMES, *DOORS, *OWN])
        chosen = {name: door for name, door in self.decided.items() if door in self.doors()}
        assert {a.text: a.address for a in answers if a.accepted} == chosen | {door: door for door in self.doors()}
        assert len(corrector.base) == len(self.doors())


def test_a_list_s_life():
    run_state_machine_as_test(Life, settings=settings(max_examples=8, stateful_step_count=20))
