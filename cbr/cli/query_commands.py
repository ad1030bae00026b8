"""`cbr retrieve`, `solve` and `recommend`."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

import cbr
from cbr.cli import options, show
from cbr.cli.answer_display import summarise
from cbr.cli.match_display import show_matches, show_solution
from cbr.source import STANDARD_STREAM, Source

if TYPE_CHECKING:
    from cbr.cycle.domain import Domain
    from cbr.cycle.query_options import QueryOptions
    from cbr.cycle.solution import Method

# The values that each field is compared with, by operator.
Conditions = dict[str, dict[str, Any]]
_CONDITION = re.compile(r"(.+?)(<=|>=|!=|<|>|=|~)(.*)", re.DOTALL)
_DEFAULT_MATCHES = 10
_NEIGHBOURS_SHOWN = 5
# Whole columns at once, since one value can settle how all of a column's numbers or dates are read.
_CHUNK_ROWS = 100_000


def _conditions(_context: click.Context, _option: click.Parameter, texts: Sequence[str]) -> Conditions:
    conditions: Conditions = {}
    for text in texts:
        match = _CONDITION.fullmatch(text)
        if match is None:
            raise click.BadParameter(f"Expected a condition such as price<=9000, not {text!r}.")
        field, operator, value = match.groups()
        by_operator = conditions.setdefault(field.strip(), {})
        if operator in ("=", "!=") and not value.strip():
            by_operator["missing"] = operator == "="
        else:
            by_operator.setdefault("contains" if operator == "~" else operator, []).append(value)
    return conditions


def _weights(_context: click.Context, _option: click.Parameter, texts: Sequence[str]) -> dict[str, float]:
    return _numbers_by_name(texts, "FIELD=WEIGHT")


def _class_weights(
    _context: click.Context, _option: click.Parameter, texts: Sequence[str]
) -> dict[str, float] | str | None:
    if tuple(texts) == ("balanced",):
        return "balanced"
    return _numbers_by_name(texts, "CLASS=WEIGHT") or None


def _numbers_by_name(texts: Sequence[str], form: str) -> dict[str, float]:
    return {name: click.FLOAT(value) for name, value in options.pairs(texts, form).items()}


def _query_options(command: options.Command) -> options.Command:
    """Add the options that `retrieve` and `solve` share. The help lists them from last to first."""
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
            help="A hard filter, such as 'price<=9000', 'name~part', or 'price=' for none.",
        ),
        options.db,
        click.argument("query", nargs=-1, metavar="[FIELD=VALUE]..."),
    ):
        command = option(command)
    return command


@click.command()
@click.option("-k", type=int, metavar="N", help="How many cases.  [default: 10; 5 for a file]")
@_query_options
@options.keep
def retrieve(
    query: tuple[str, ...],
    db: Path,
    k: int | None,
    where: Conditions,
    weights: dict[str, float],
    source: Source | None,
    output: Path | None,
    keep_layout: bool,
    columns: dict[str, str],
    accept: float | None,
    min_similarity: float,
    as_json: bool,
    keep: tuple[str, ...],
) -> None:
    """Find the most similar cases, for one query or a file of them."""
    from cbr.cycle.query_options import QueryOptions

    file_options = {"--output": output, "--keep": keep, "--map": columns, "--keep-layout": keep_layout}
    options.require_query_or_file(query, source, "FIELD=VALUE", file_options)
    with cbr.CaseBase.open(db) as base:
        if source:
            asked = QueryOptions(k=k, where=where, weights=weights, accept=accept, min_similarity=min_similarity)
            domain = base.records.matching
            _answer_file(
                base,
                domain,
                source,
                output,
                columns,
                asked,
                keep,
                keep_layout=keep_layout,
                as_json=as_json,
                ignored_targets=base.schema.targets,
            )
            return
        values = options.pairs(query, "FIELD=VALUE")
        k = _DEFAULT_MATCHES if k is None else k
        matches = base.retrieve(values, k, where=where, weights=weights, accept=accept, min_similarity=min_similarity)
        target = base.schema.target
    if as_json:
        show.print_json(matches)
    else:
        show_matches(matches, target)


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
@click.option("--tolerance", metavar="AMOUNT", help="How far off a number may be and count as right: 50, or 5%.")
@click.option(
    "--class-weight",
    "class_weights",
    multiple=True,
    metavar="CLASS=WEIGHT",
    callback=_class_weights,
    help="What a vote for a class counts for. Or: balanced.",
)
@_query_options
def solve(
    query: tuple[str, ...],
    db: Path,
    k: int | None,
    where: Conditions,
    weights: dict[str, float],
    source: Source | None,
    output: Path | None,
    keep_layout: bool,
    columns: dict[str, str],
    accept: float | None,
    min_similarity: float,
    as_json: bool,
    method: "Method",
    coverage: float,
    tolerance: str | None,
    class_weights: dict[str, float] | str | None,
) -> None:
    """Predict the target, with the cases behind the answer."""
    from cbr.cycle.query_options import QueryOptions

    file_options = {"--output": output, "--map": columns, "--keep-layout": keep_layout}
    options.require_query_or_file(query, source, "FIELD=VALUE", file_options)
    with cbr.CaseBase.open(db) as base:
        if source:
            asked = QueryOptions(
                k=k,
                method=method,
                where=where,
                weights=weights,
                accept=accept,
                min_similarity=min_similarity,
                coverage=coverage,
                tolerance=tolerance,
                class_weights=class_weights,
            )
            domain = base.records.solving
            _answer_file(base, domain, source, output, columns, asked, (), keep_layout=keep_layout, as_json=as_json)
            return
        values = options.pairs(query, "FIELD=VALUE")
        solution = base.solve(
            values,
            k,
            method=method,
            where=where,
            weights=weights,
            accept=accept,
            min_similarity=min_similarity,
            coverage=coverage,
            tolerance=tolerance,
            class_weights=class_weights,
        )
        target = base.schema.target
    if as_json:
        show.print_json(solution)
    else:
        show_solution(solution, str(target), values, coverage)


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

    if (user is not None) == bool(ratings):
        raise click.UsageError("Give either --user USER or a new user's ITEM=RATING.")
    new_ratings = _numbers_by_name(ratings, "ITEM=RATING")
    recommender = Recommender(k) if k else Recommender()
    recommender.fit(show.read(source), columns=columns)
    recommendations = recommender.recommend(new_ratings if user is None else user, n)
    if as_json:
        show.print_json(recommendations)
        return
    rows = []
    for recommendation in recommendations:
        nearest = recommendation.neighbours[:_NEIGHBOURS_SHOWN]
        neighbours = ", ".join(f"{neighbour.user} ({neighbour.rating:g})" for neighbour in nearest)
        rows.append((recommendation.item, recommendation.rating, neighbours))
    show.table(["item", "predicted", "nearest neighbours (their rating)"], rows)


def _answer_file(
    base: "cbr.CaseBase",
    domain: "Domain",
    source: Source,
    output: Path | None,
    columns: dict[str, str],
    asked: "QueryOptions",
    keep: Sequence[str],
    *,
    keep_layout: bool,
    as_json: bool,
    ignored_targets: Sequence[str] = (),
) -> None:
    from cbr.cycle.answers import results_of
    from cbr.cycle.kept import Kept
    from cbr.files.reading import opened
    from cbr.jobs.batch import Job
    from cbr.jobs.workers import local_pool
    from cbr.retrieval.queries import note_on_target
    from cbr.schema.headers import matching_headers

    with opened(source, base.domain.query_reader.file_hints) as file, show.progress() as step:
        job = Job.guarded(domain, file, output or Path(STANDARD_STREAM), _CHUNK_ROWS, keep_layout).studied(columns)
        kept = Kept.named(job.domain, keep)
        pool = local_pool(lambda queries: results_of(job.domain, queries, kept.columns, asked))
        tally = job.run(pool, kept, lambda so_far: step(f"Answered {so_far.rows:,} rows"))
        if ignored_targets:
            tally.notes += map(note_on_target, matching_headers(ignored_targets, file.columns()))
    summarise(tally, output, as_json)
