"""`cbr evaluate`."""

from pathlib import Path
from typing import TYPE_CHECKING, Literal

import click

import cbr
from cbr.cli import options, show
from cbr.source import Source, files_of

if TYPE_CHECKING:
    from cbr.cycle.duplicate_rule import Level
    from cbr.evaluation import Prediction, Retrieval


@click.command()
@options.db
@options.input_file("Queries with a column truth, or test cases with the target.  [default: split the base]")
@click.option(
    "--split",
    "split_kind",
    type=click.Choice(["kfold", "holdout", "subsampling", "loo"]),
    default="kfold",
    show_default=True,
    help="How to hold cases out.",
)
@click.option("--folds", type=click.IntRange(2), default=10, metavar="N", help="Folds, or repeats.  [default: 10]")
@click.option("--test-share", type=float, default=0.3, metavar="P", help="The size of a holdout.  [default: 0.3]")
@click.option("--seed", type=click.IntRange(0, 2**32 - 1), default=0, metavar="N", help="For the split.  [default: 0]")
@click.option("-k", type=int, default=10, metavar="N", help="For recall at k.  [default: 10]")
@click.option("--sample", type=int, default=1000, metavar="N", help="Queries to give the rivals.  [default: 1000]")
@click.option("--learner", "learners", multiple=True, metavar="NAME", help="Try this rival.  [default: all]")
@click.option("--report", type=options.FILE, metavar="FILE.html", help="Also write a page with charts.")
@click.option("--regions", nargs=2, metavar="FIELD FIELD", help="Draw the regions of two number fields in the report.")
@click.option("--entity", metavar="COLUMN", help="Score duplicates by this column of the cases, or of --input.")
@options.agree
@options.entity_level
@options.accept
@options.columns
@options.as_json
def evaluate(
    db: Path,
    source: Source | None,
    split_kind: Literal["kfold", "holdout", "subsampling", "loo"],
    folds: int,
    test_share: float,
    seed: int,
    k: int,
    sample: int,
    learners: tuple[str, ...],
    report: Path | None,
    regions: tuple[str, ...] | None,
    entity: str | None,
    agree: tuple[str, ...],
    level: "Level | None",
    accept: float | None,
    columns: dict[str, str],
    as_json: bool,
) -> None:
    """Measure prediction, retrieval or duplicates."""
    from cbr import evaluation
    from cbr.evaluation.html_report import require_reportable
    from cbr.files.frames import renamed
    from cbr.jobs.output_guards import output_guard

    if regions and not report:
        raise click.UsageError("--regions goes with --report FILE.html.")
    if (entity and report) or (not entity and (agree or level)):
        raise click.UsageError("--agree and --level go with --entity COLUMN, and --report does not.")
    if entity:
        _evaluate_duplicates(db, entity, source, accept, agree, level, as_json=as_json)
        return
    result: Prediction | Retrieval
    with cbr.CaseBase.open(db) as base, show.progress() as step:
        if report:
            output_guard(base.domain, files_of(source)).check(report)
            require_reportable(base, report, regions or ())
        table = show.read(source, base.domain.query_reader.file_hints) if source else None
        target = base.schema.target
        if table is None and target is None:
            remedy = "Give labelled queries with --input FILE, or true entities with --entity COLUMN."
            raise cbr.InputError(f"{db} has no target to predict. {remedy}")
        if table is not None and _holds_labelled_queries(table.columns, target):
            result = evaluation.evaluate_retrieval(
                base, table, k=k, accept=accept, columns=columns, learners=learners, sample=sample, progress=step
            )
        else:
            test_cases = None if table is None else renamed(table, columns)
            split = evaluation.Split(kind=split_kind, folds=folds, test_share=test_share, seed=seed)
            result = evaluation.evaluate_prediction(
                base, test_cases, split=split, accept=accept, learners=learners, progress=step
            )
        if report:
            step("Drawing the report")
            evaluation.write_report(base, result, report, regions=regions or ())
    if as_json:
        show.print_json(result)
    else:
        _show_tables(result)
    show.notes(result.notes)
    if report:
        show.say(f"Wrote {report}.")


def _evaluate_duplicates(
    db: Path,
    entity: str,
    source: Source | None,
    accept: float | None,
    agree: tuple[str, ...],
    level: "Level | None",
    *,
    as_json: bool,
) -> None:
    from cbr.evaluation import evaluate_duplicates
    from cbr.evaluation.figure_tables import Number, named
    from cbr.evaluation.metrics import ENGINE

    truth = show.read(source) if source else None
    with cbr.CaseBase.open(db) as base, show.progress() as step:
        step("Comparing the cases")
        result = evaluate_duplicates(base, entity, truth, accept=accept, agree=agree, level=level)
    if as_json:
        show.print_json(result)
    else:
        title, header, rows = named("Duplicates, over all pairs of cases", "learner", {ENGINE: result.scores})
        show.line(title, bold=True)
        show.table(header, rows, numbers=(int, Number))
    show.notes(result.notes)


def _holds_labelled_queries(headers: list[str], target: str | None) -> bool:
    """Say whether a file holds queries with the right case in `truth`, and not test cases with their target."""
    if target is None:
        return True
    return target.lower() != "truth" and any(header.lower() == "truth" for header in headers)


def _show_tables(result: "Prediction | Retrieval") -> None:
    from cbr.evaluation.figure_tables import Number, tables

    for title, header, rows in tables(result):
        show.line(title, bold=True)
        show.table(header, rows, numbers=(int, Number))
        show.line()
