"""The review of duplicates in a terminal: the doubtful pairs, or a sample of the merged ones."""

from cbr.cli import show
from cbr.cli.key_loop import NO_SUCH_KEY, KeyLoop
from cbr.cli.review_screen import findings_of, progress_of
from cbr.errors import InputError
from cbr.jobs.checking import PairCheck
from cbr.jobs.pair_review import PairQueue, Question
from cbr.jobs.steps import Step

_IS_SAME_BY_KEY = {"y": True, "n": False}


class PairScreen(KeyLoop[Question]):
    """The doubtful pairs, or the `skipped` ones."""

    def __init__(self, review: PairQueue, *, skipped: bool) -> None:
        super().__init__()
        self._review = review
        self._skipped = skipped

    def next_card(self) -> Question | None:
        return self._review.next(skipped=self._skipped)

    def draw(self, card: Question) -> None:
        _draw_pair(card, "s skip")

    def act(self, card: Question, key: str) -> Step:
        if key == "s":
            return self._review.skip(card.stamp)
        return self._review.decide(card.stamp, same=_is_same(key))

    def undo(self, step: Step) -> Step:
        return self._review.undo(step)

    def last_words(self) -> list[str]:
        skipped_count = len(self._review.skipped())
        if skipped_count:
            return [f"You skipped {show.count(skipped_count, 'pair')}, and --skipped shows those."]
        return [] if self._review.next() else ["No other pair is in doubt."]


class PairCheckScreen(KeyLoop[Question]):
    """A sample of so many merged cases."""

    def __init__(self, check: PairCheck, size: int) -> None:
        super().__init__()
        self._check = check
        self._size = size

    def next_card(self) -> Question | None:
        return self._check.next(self._size)

    def draw(self, card: Question) -> None:
        show.line(progress_of(self._check.sample(), self._size))
        _draw_pair(card, "s cannot tell")

    def act(self, card: Question, key: str) -> Step:
        return self._check.decide(card.stamp, same=None if key == "s" else _is_same(key))

    def undo(self, step: Step) -> Step:
        return self._check.undo(step)

    def last_words(self) -> list[str]:
        return findings_of(self._check.sample(), offers_threshold=True)


def _is_same(key: str) -> bool:
    if key not in _IS_SAME_BY_KEY:
        raise InputError(NO_SUCH_KEY)
    return _IS_SAME_BY_KEY[key]


def _draw_pair(pair: Question, third_key: str) -> None:
    show.line(f"Are these the same? The chance is {pair.confidence:.0%}.", bold=True)
    show.table(["", f"case {pair.id}", f"case {pair.other_id}"], pair.values)
    show.line(pair.reason, dim=True)
    show.line(f"y same   n different   {third_key}   u undo   q quit")
