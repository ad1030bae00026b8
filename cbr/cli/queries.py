"""`cbr retrieve`, `solve` and `recommend`."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

import cbr
from cbr.cli import options, show
from cbr.cli.correcting import summarise
from cbr.source import Source

if TYPE_CHECKING:
    from cbr import Match

_CONDITION = re.compile(r"(.+?)(<=|>=|!=|<|>|=)(.*)", re.DOTALL)
_LONGEST_VALUE = 60


def _conditions(
    _context: click.Context, _option: click.Parameter, given: Sequence[str]
) -> dict[str, dict[str, list[str]]]:
    found: dict[str, dict[str, list[str]]] = {}
    for text in given:
        if not (parts := _CONDITION.fullmatch(text)):
            raise click.BadParameter(f"Expected a condition such as price<=9000, not {text!r}.")
        found.setdefault(parts[1].strip(), {}).setdefault(parts[2], []).append(parts[3])
    return found


def _weights(_context: click.Context, _option: click.Parameter, given: Sequence[str]) -> dict[str, float]:
    return {name: click.FLOAT(value) for name, value in options.pairs(given, "FIELD=WEIGHT").items()}


def _asks(command: options.Command) -> options.Command:
    for option in (
        options.as_json,
        options.columns,
        options.keep_layout,
        options.output,
        options.input_file("A file with one query per row, or - for standard input."),
        click.option(
            "--weight",
            "weights",
            multiple=True,
            metavar="FIELD=WEIGHT",
            callback=_weights,
            help="A field's weight, for this query only.",
        ),
        click.option(
            "--where",
            multiple=True,
            metavar="CONDITION",
            callback=_conditions,
            help="A hard filter, such as 'price<=9000'.",
        ),
        options.db,
        click.argument("query", nargs=-1, metavar="[FIELD=VALUE]..."),
    ):
        command = option(command)
    return command


@click.command()
@click.option("-k", type=int, metavar="N", help="How many cases.  [default: 10; 5 for a file]")
@_asks
@options.keep
def retrieve(
    query: tuple[str, ...],
    db: Path,
    k: int | None,
    source: Source | None,
    output: Path | None,
    columns: dict[str, str],
    keep: tuple[str, ...],
    as_json: bool,
    keep_layout: bool,
    **asked: Any,
) -> None:
    """Find the most similar cases, for one query or a file of them."""

    options.require_one(
        query or None, source, "FIELD=VALUE", output=output, keep=keep, map=columns, **{"keep-layout": keep_layout}
    )
    if source:
        _answer_file(db, source, output, columns, as_json, k, None, keep, keep_layout, **asked)
        return
    with cbr.CaseBase.open(db) as base:
        matches, target = (
            base.retrieve(options.pairs(query, "FIELD=VALUE"), 10 if k is None else k, **asked),
            base.schema.target,
        )
    if as_json:
        show.print_json(matches)
    else:
        _show_matches(matches, target, {} if target else {"confidence": [match.confidence for match in matches]})


@click.command()
@click.option("-k", type=int, metavar="N", help="How many cases take part.  [default: by the method]")
@click.option(
    "--method",
    type=click.Choice(["auto", "vote", "distance", "regression"]),
    default="auto",
    show_default=True,
    help="How the cases' solutions are combined.",
)
@_asks
def solve(
    query: tuple[str, ...],
    db: Path,
    k: int | None,
    method: Any,
    source: Source | None,
    output: Path | None,
    columns: dict[str, str],
    as_json: bool,
    keep_layout: bool,
    **asked: Any,
) -> None:
    """Predict the target, with the cases behind the answer."""

    options.require_one(
        query or None, source, "FIELD=VALUE", output=output, map=columns, **{"keep-layout": keep_layout}
    )
    if source:
        _answer_file(db, source, output, columns, as_json, k, method, (), keep_layout, **asked)
        return
    with cbr.CaseBase.open(db) as base:
        solution, target = (
            base.solve(options.pairs(query, "FIELD=VALUE"), k, method=method, **asked),
            base.schema.target,
        )
    if as_json:
        show.print_json(solution)
        return
    value = f"{solution.value:.6g}" if isinstance(solution.value, float) else solution.value
    by = f", by {solution.decided_by}" if solution.decided_by else ""
    show.line(
        f"{target}: {'no answer' if value is None else value} (confidence {solution.confidence:.2f}{by})", bold=True
    )
    if solution.votes and len(solution.votes) > 1:
        show.line("votes: " + ", ".join(f"{name} {share:.2f}" for name, share in list(solution.votes.items())[:5]))
    show.line()
    _show_matches(solution.cases, target, {"influence": solution.influence})


@click.command()
@click.argument("ratings", nargs=-1, metavar="[ITEM=RATING]...")
@options.input_file("A table of ratings: user, item and rating.", required=True)
@click.option("--user", metavar="USER", help="A user of the table, in place of ITEM=RATING.")
@click.option("-n", type=click.IntRange(1), default=10, metavar="N", help="How many items.  [default: 10]")
@click.option("-k", type=click.IntRange(1), metavar="N", help="How many neighbours rate each item.  [default: 40]")
@options.columns
@options.as_json
def recommend(
    ratings: tuple[str, ...],
    source: Source,
    user: str | None,
    n: int,
    k: int | None,
    columns: dict[str, str],
    as_json: bool,
) -> None:
    """Recommend items from similar users' ratings."""
    from cbr.estimators import Recommender

    if (user is None) == (not ratings):
        raise click.UsageError("Give either --user USER or a new user's ITEM=RATING.")
    own = {item: click.FLOAT(value) for item, value in options.pairs(ratings, "ITEM=RATING").items()}
    recommender = (Recommender(k) if k else Recommender()).fit(show.read(source), columns=columns)
    found = recommender.recommend(own if user is None else user, n)
    if as_json:
        show.print_json(found)
        return
    rows = [(r.item, r.rating, ", ".join(f"{one.user} ({one.rating:g})" for one in r.neighbours[:5])) for r in found]
    show.table(["item", "predicted", "nearest neighbours (their rating)"], rows)


def _answer_file(
    db: Path,
    source: Source,
    output: Path | None,
    columns: dict[str, str],
    as_json: bool,
    k: int | None,
    method: str | None,
    keep: Sequence[str],
    keep_layout: bool,
    **asked: Any,
) -> None:
    """With no `method`, the answers are cases."""
    from cbr.cycle.answers import results
    from cbr.cycle.reasoner import QueryOptions
    from cbr.files.reading import opened
    from cbr.jobs.batch import Job
    from cbr.jobs.workers import local_pool
    from cbr.records.domain import Records, Solving

    with cbr.CaseBase.open(db) as base, opened(source, base.domain.file_hints) as file, show.progress() as step:
        domain = (
            Solving(base.view, QueryOptions(**asked), method) if method else Records(base.view, QueryOptions(**asked))
        )
        # Whole columns at once, since one value can settle how all of a column's numbers or dates are read.
        job = Job(domain, file, output or Path("-"), 100_000, keep_layout).studied(columns)
        tally = job.run(
            local_pool(lambda chunk: results(job.domain, chunk, keep, k=k)),
            lambda so_far: step(f"Answered {so_far.rows:,} rows"),
        )
    summarise(tally, output, as_json)


def _show_matches(matches: "list[Match]", target: str | None, more: dict[str, list[Any]]) -> None:
    """Each queried field shows the case's value with its similarity, under the field's weight."""
    if not matches:
        show.line("No case fits.")
        return
    fields, solved = matches[0].fields, [target] if target else []

    def cell(match: "Match", name: str) -> str:
        value = match.case[name]
        text = "" if value is None else ";".join(map(str, value)) if isinstance(value, list | tuple) else str(value)
        short = text if len(text) <= _LONGEST_VALUE else text[:_LONGEST_VALUE] + "..."
        return f"{short} ({match.fields[name].similarity:.2f})"

    header = [
        "id",
        "similarity",
        *more,
        *solved,
        *(f"{name} (weight {score.weight:.2g})" for name, score in fields.items()),
    ]
    rows = [
        [
            m.id,
            m.similarity,
            *(values[at] for values in more.values()),
            *(str(m.case[name]) for name in solved),
            *(cell(m, name) for name in fields),
        ]
        for at, m in enumerate(matches)
    ]
    show.table(header, rows)
    if matches[0].decided_by:
        show.line(f"by {matches[0].decided_by}")
