"""`cbr retrieve`, `solve` and `recommend`."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import click

import cbr
from cbr.cli import options, show
from cbr.cli.correct_command import summarise
from cbr.cli.solutions import show_matches, show_solution
from cbr.source import Source

_CONDITION = re.compile(r"(.+?)(<=|>=|!=|<|>|=)(.*)", re.DOTALL)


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
        click.option(
            "--min-similarity",
            type=click.FloatRange(0, 1),
            default=0,
            metavar="S",
            help="Leave out less similar cases.",
        ),
        options.accept,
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
    show.print_json(matches) if as_json else show_matches(matches, target)


@click.command()
@click.option("-k", type=int, metavar="N", help="How many cases take part.  [default: by the method]")
@click.option(
    "--method",
    type=click.Choice(["auto", "vote", "distance", "regression"]),
    default="auto",
    show_default=True,
    help="How the cases' solutions are combined.",
)
@click.option(
    "--coverage",
    type=click.FloatRange(0.5, 0.995),
    default=0.9,
    metavar="P",
    help="How often a number's interval holds the truth.  [default: 0.9]",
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
            base.solve(values := options.pairs(query, "FIELD=VALUE"), k, method=method, **asked),
            base.schema.target,
        )
    show.print_json(solution) if as_json else show_solution(solution, str(target), values, asked["coverage"])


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
    from cbr.files.reading import opened
    from cbr.jobs.batch import Job
    from cbr.jobs.workers import local_pool
    from cbr.records.domain import Records, Solving
    from cbr.records.reasoner import QueryOptions

    with cbr.CaseBase.open(db) as base, opened(source, base.domain.file_hints) as file, show.progress() as step:
        domain = (
            Solving(base.view, QueryOptions(**asked), method) if method else Records(base.view, QueryOptions(**asked))
        )
        # Whole columns at once, since one value can settle how all of a column's numbers or dates are read.
        job = Job.guarded(domain, file, output or Path("-"), 100_000, keep_layout).studied(columns)
        tally = job.run(
            local_pool(lambda chunk: results(job.domain, chunk, keep, k=k)),
            lambda so_far: step(f"Answered {so_far.rows:,} rows"),
        )
    summarise(tally, output, as_json)
