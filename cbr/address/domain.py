"""Addresses: what US addresses supply to the cycle."""

import re
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import replace
from functools import cached_property

import numpy as np
import polars as pl

from cbr.address import faults, loading, reviewing
from cbr.address.correction import Correction
from cbr.address.fields import FIELDS, TEXT
from cbr.address.importing import centrelines, identity
from cbr.address.importing.aliases import alias_rules
from cbr.address.importing.listed_addresses import split_fields
from cbr.address.importing.reader import AddressReader
from cbr.address.importing.style import in_style_of
from cbr.address.index.retired import is_retired
from cbr.address.locate import network
from cbr.address.locate.locator import Locator
from cbr.address.match import passes, search
from cbr.address.match.completion import Completer
from cbr.address.match.doubts import FileDoubts
from cbr.address.match.finder import CandidateFinder, Effort
from cbr.address.match.statuses import ACCEPTED
from cbr.address.output import formatting
from cbr.address.output.answers import BUILDING, AddressAnswers
from cbr.address.parse.cleaning import LONGEST, comparable
from cbr.address.parse.columns import find_layout, parts_of
from cbr.address.parse.phrases import name_words
from cbr.address.parse.vocabulary import DIRECTIONS, TITLES, TYPES
from cbr.address.study.layout import LayoutChooser
from cbr.address.study.texts import study_texts
from cbr.address.training import lessons, practice
from cbr.bundled import CONFIG, settings
from cbr.cycle.acceptance import Status, Verdicts
from cbr.cycle.answer import Alternative, Answer
from cbr.cycle.answers import answer as answer_all
from cbr.cycle.answers import at_rows
from cbr.cycle.domain import Domain, Evidence
from cbr.cycle.refit import fit_costs
from cbr.cycle.study import Study
from cbr.errors import InputError
from cbr.files.frames import as_table
from cbr.files.svg_map import Background, Bounds
from cbr.learning import Model
from cbr.learning.chances import Candidates
from cbr.schema import KEY, Columns, Queries, Rows, Schema
from cbr.store.decisions import Case, Decision, Rule

_CHOICES = 9
_AS_TYPES = {title: TYPES[short] for short, title in TITLES.items() if short in TYPES}
_OTHER_PLACE = ("other_city", "other_state")


class Addresses(AddressReader, Domain):
    """Typed US addresses against an official list."""

    schema, text_field, accept = CONFIG / "address.toml", TEXT, settings("correction")["accept"]
    evidence = [
        Evidence(f.name, cost, f.field, f.says, "review" if f.bit & faults.VETOES else None, bool(f.bit & faults.FIXED))
        for f, cost in zip(faults.FAULTS, faults.DEFAULT_COSTS, strict=True)
    ]
    statuses = {
        name: Status(meaning, accepted=name in ACCEPTED, skips_review=name == "not_street")
        for name, meaning in settings("correction")["statuses"].items()
    }
    wording = {**Domain.wording, "file": "Correct a file", "rows": "typed addresses"}
    answers_type, result_type = AddressAnswers, Correction
    studies_files, levels = True, ("unit", BUILDING)
    reasons, causes = settings("correction")["reasons"], settings("correction")["causes"]
    result, standard_doubt = staticmethod(Correction.of), staticmethod(reviewing.standard_doubt)

    @cached_property
    def finder(self) -> CandidateFinder:
        """The search, with this moment's costs and rules, and with what the file has shown."""
        finder = loading.finder_of(self.view).having(self.costs, self.sourced_rules)
        return replace(finder, file_doubts=self.study.details or FileDoubts())

    @cached_property
    def cases(self) -> pl.DataFrame:
        return loading.cases_of(self.view)

    @cached_property
    def _plain(self) -> "Addresses":
        """The list alone, with no decisions, rules or centrelines."""
        return Addresses(replace(self.view, decisions=(), rule_sets=(), layer=None))

    @cached_property
    def locator(self) -> Locator:
        """What finds the answers' places."""
        view, name = self.view, f"{network.NAME} {self.view.layer}{loading.order_of(self.view)}"

        def made() -> network.StreetNetwork:
            lines = view.layer_tables
            parts = view.search_data(name, lambda: network.derive(self.cases, lines["sides"] if lines else None))
            return network.StreetNetwork(parts, lines)

        points = loading.points_of(view)
        return Locator(self.finder, self.sourced_rules, points, lambda: view.cached(name, made), view.layer is not None)

    def points(self, rows: np.ndarray) -> np.ndarray:
        return self.locator.of_cases(rows)

    def background(self, bounds: Bounds) -> Background:
        return self.locator.background(bounds)

    def streets_table(self) -> pl.DataFrame | None:
        return centrelines.as_table(lines) if (lines := self.view.layer_tables) else None

    def first_model(self) -> Model:
        return fit_costs(self, practice.examples(self.finder), "mistyped copies of the list's own rows")

    @property
    def query_fields(self) -> list[str]:
        return self.case_fields()

    def query_columns(self, table: pl.DataFrame, columns: Columns) -> dict[str, str]:
        return find_layout(table, columns, is_list=False)

    def queries(self, table: Rows, columns: Columns = None) -> Queries:
        texts = formatting.typed_texts(parts_of(table := as_table(table), self.query_columns(table, columns)))
        return Queries({TEXT: texts.fill_null("").to_list()}, len(texts))

    def study_sample(self, sample: pl.DataFrame, columns: Columns, *, learn: bool) -> Study:
        # With no decisions, a file shows the same before and after its review.
        plain = self._plain
        layout, notes = LayoutChooser(plain.finder, sample, columns).choose()
        study = Study()
        if learn and self.cases.height:
            texts = formatting.typed_texts(parts_of(sample, layout))
            study = study_texts(texts, plain.finder.index, lambda some: answer_all(plain, plain.text_queries(some)))
        return replace(study, columns=dict.fromkeys(self.query_fields, "") | layout, notes=(*notes, *study.notes))

    def read_rules(self, table: pl.DataFrame, columns: Columns) -> tuple[list[Rule], list[str]]:
        return alias_rules(table, columns, self.finder)

    def keys(self, queries: Queries) -> list[str]:
        return comparable(
            pl.Series([text and text[: 2 * LONGEST] for text in queries.columns[TEXT]], dtype=pl.String)
        ).to_list()

    def rows_of(self, ids: Iterable[str]) -> dict[str, int]:
        return loading.rows_of(self.view, ids)

    def prepare(self) -> None:
        _ = self.finder

    def batch_candidates(self, queries: Queries, k: int | None = None) -> Candidates:
        return passes.first_pass(self.finder, _texts(queries))

    def more_candidates(self, verdicts: Verdicts) -> Candidates | None:
        return passes.second_pass(self.finder, verdicts)

    def training_candidates(self, queries: Queries) -> Candidates:
        return passes.first_pass(loading.finder_of(self.view).having(self.costs), _texts(queries), Effort.THOROUGH)

    def field_weights(self, costs: np.ndarray) -> Mapping[str, float]:
        return {name: faults.cost_of(fault, costs) for name, fault in faults.DISAGREEMENTS.items()}

    def choices(self, query: Case, answer: Answer) -> list[Alternative]:
        found = super().choices(query, answer)
        if answer.reason == "decided_none":
            (own,) = answer_all(self._plain, self.text_queries([query[TEXT]]))
            return self.choices(query, own)
        if answer.status in ("no_match", "unknown_number"):
            others = self._labelled(search.same_door_in_town(self.finder, query[TEXT], _CHOICES))
            found += [other for other in others if other.id not in {own.id for own in found}]
        if answer.status == "unknown_number" and answer.id and answer.id not in {own.id for own in found}:
            found += self._labelled(list(self.rows_of([answer.id]).values()))
        found = self._with_typed_unit(found, query[TEXT])
        cases = self.view.snapshot.find([own.id for own in found])
        return reviewing.in_review_order(found, [cases[own.id] for own in found], query[TEXT], self.finder)

    def _with_typed_unit(self, choices: list[Alternative], text: str) -> list[Alternative]:
        """Return the choices, with the typed unit before each building that lists it."""
        cases = self.view.snapshot.find([choice.id for choice in choices])
        texts = reviewing.with_typed_unit([cases[choice.id] for choice in choices], text, self.finder)
        if not any(texts):
            return choices
        return reviewing.units_first(choices, self._accepted_cases(texts))

    def _accepted_cases(self, texts: list[str]) -> list[Alternative | None]:
        """Return the case that the list alone accepts for each text, or None."""
        answers = answer_all(self._plain, self.text_queries(texts))
        rows = zip(answers.accepted, answers.frame[KEY], self.labels(at_rows(self.cases, answers.row)), strict=True)
        return [Alternative(key, label) if is_accepted else None for is_accepted, key, label in rows]

    def is_safe_default(self, answer: Answer, choice: Alternative) -> bool:
        """Another door, unit, street or town needs a key of its own, and so does one of several that fit equally."""
        is_likely = answer.accepted or answer.status == "review" and answer.reason not in _OTHER_PLACE
        return is_likely and choice.id == answer.id and reviewing.shows_unit_of(answer.case or {}, answer.value)

    def counterparts(self, first: Case, case_id: str, others: Queries) -> list[Alternative | None]:
        case = self.view.snapshot.find([case_id]).get(case_id)
        if case is None or not others.count:
            return [None] * others.count
        return self._accepted_cases(reviewing.texts_like(case, first[TEXT], others.columns[TEXT], self.finder))

    def suggestions(self, text: str, k: int) -> list[Alternative]:
        return self._labelled(
            self.view.cached("completer", lambda: Completer(loading.finder_of(self.view).index)).rows(text, k)
        )

    def terms_of(self, rules: Collection[Rule]) -> set[str] | None:
        return self.finder.rules.terms_of(rules)

    def suggesting_rules(self) -> set[Rule]:
        return {rule.taught for rule in self.finder.rules.all if rule.only_suggests}

    def search(self, text: str, k: int) -> list[Alternative]:
        rows = [*self.rows_of([text.strip()]).values(), *search.loosely(self.finder, text, k)]
        return self._with_typed_unit(self._labelled(rows)[:k], text)[:k]

    def words(self, text: str) -> list[str]:
        bare = [re.sub(r"^(\d{5})-\d{4}$|^#", r"\1", word) for word in text.split()]
        cleaned = comparable(pl.Series(bare, dtype=pl.String))
        forms = ("".join(name_words(tuple(word.split()))) for word in cleaned)
        # By itself, a word does not show whether it is a direction or a title.
        return [DIRECTIONS.get(form) or _AS_TYPES.get(form, form) for form in forms]

    def identities(self, schema: Schema, cases: pl.DataFrame) -> pl.Series:
        return identity.identities(cases)

    def contents(self, schema: Schema, cases: pl.DataFrame) -> pl.Series:
        return identity.identities(cases)

    def lapse(self, then: Case, now: Case) -> str | None:
        return "its address is retired now" if is_retired(now) and not is_retired(then) else None

    def labels(self, cases: pl.DataFrame) -> list[str]:
        return cases.select(formatting.address()).to_series().fill_null("").to_list()

    def shown_cases(self, row: Case) -> dict[str, str]:
        """`cbr_address` is the case's own label unless it holds a typed number or unit."""
        own, changes = row.get("cbr_address"), row.get("cbr_changes") or ""
        if own and " is unverified" in changes:
            unit = " ".join(filter(None, (row.get("cbr_unit_type"), row.get("cbr_unit"))))
            own = stripped if (stripped := re.sub(rf" #?{re.escape(unit)}(?=,|$)", "", own, count=1)) != own else None
        elif "unit: " in changes or row.get("cbr_status") == "unknown_number":
            own = None
        return super().shown_cases({**row, "cbr_case": own})

    def ids_of_labels(self, labels: Sequence[str]) -> list[list[str]]:
        return identity.ids_of_labels(self.cases, list(labels))

    def rules_from(self, decisions: Sequence[Decision]) -> Iterable[Iterable[Rule]]:
        return lessons.taught([d.query[TEXT] for d in decisions], [d.case or {} for d in decisions], self.finder)

    def new_case(self, query: Case) -> Case:
        """Return the address in the list's own spellings where the street is known, and else as typed."""
        text, answers = query[TEXT], answer_all(self, self.text_queries([query[TEXT]]))
        (own,), found = answers, answers.verdicts.candidates.evidence.get(answers.verdicts.best)
        is_new_here = found.has(faults.UNIT_UNVERIFIED | faults.UNIT_MISSING)[0] and not answers.is_decided[0]
        is_guessed = own.status in ("ambiguous", "unknown_number", "unknown_unit")
        if is_guessed and reviewing.lacks_town(answers.verdicts.candidates, self.finder):
            raise InputError(f"{text!r} cannot be added: it names no town, and several have that street.")
        if own.status in ("unknown_number", "unknown_unit") or is_new_here and own.status != "review":
            return own.value
        if own.accepted:
            raise InputError(f"{text!r} is in the list already, as {own.id}.")
        case = split_fields(_texts(answers.queries)).select(FIELDS).row(0, named=True)
        if not (case["number"] and case["street"]):
            raise InputError(f"{text!r} cannot be added: it lacks a house number or a street.")
        return in_style_of(self.cases, case)

    def listed_as(self, query: Case) -> str | None:
        (own,) = answer_all(self, self.text_queries([query[TEXT]]))
        return own.id if own.status == "exact" else None

    def require_ok(self, row: Case, case: Case) -> None:
        reviewing.require_shown(row, case)

    def query_texts(self, queries: Queries) -> list[str]:
        return queries.columns[TEXT]

    def case_texts(self) -> pl.Series:
        return self.view.whole.cases.select(formatting.address()).to_series().fill_null("")

    def for_baselines(self, queries: Queries) -> tuple[Queries, list[str], list[str], str]:
        fields = Queries(split_fields(texts := _texts(queries)).to_dict(as_series=False), queries.count)
        return fields, formatting.in_standard_words(self.case_texts()), formatting.in_standard_words(texts), r" \d{5}$"

    def _labelled(self, rows: list[int]) -> list[Alternative]:
        rows = list(dict.fromkeys(rows))
        lines = zip(rows, formatting.written(self.cases, rows, formatting.address), strict=True)
        return [Alternative(self.cases[KEY][row], line or "") for row, line in lines]


def _texts(queries: Queries) -> pl.Series:
    return pl.Series(queries.columns[TEXT], dtype=pl.String)
