"""`cbr evaluate`."""

from pathlib import Path
from typing import Any

import click

import cbr
from cbr.cli import options, show
from cbr.source import Source, files_of


@click.command()
@options.db
@options.input_file("Queries with a column truth, or test cases with the target.  [default: split the base]")
@click.option(
    "--split",
    "kind",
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
@options.columns
@options.as_json
def evaluate(
    db: Path,
    source: Source | None,
    k: int,
    sample: int,
    learners: tuple[str, ...],
    report: Path | None,
    regions: tuple[str, ...] | None,
    columns: dict[str, str],
    as_json: bool,
    **split: Any,
) -> None:
    """Measure prediction or retrieval, beside the baselines."""
    from cbr import evaluation
    from cbr.evaluation.figure_tables import Number, tables
    from cbr.evaluation.html_report import require_reportable
    from cbr.files.frames import renamed
    from cbr.jobs.output_guards import output_guard

    if regions and not report:
        raise click.UsageError("--regions goes with --report FILE.html.")
    result: evaluation.Prediction | evaluation.Retrieval
    with cbr.CaseBase.open(db) as base, show.progress() as step:
        if report:
            output_guard(base.domain, files_of(source)).check(report)
            require_reportable(base, report, regions or ())
        table, target = show.read(source, base.domain.file_hints) if source else None, base.schema.target
        if table is None and target is None:
            raise cbr.InputError(f"{db} has no target to predict. Give labelled queries with --input FILE.")
        if table is not None and (target is None or "truth" in {n.lower() for n in table.columns} - {target.lower()}):
            result = evaluation.evaluate_retrieval(
                base, table, k=k, columns=columns, learners=learners, sample=sample, progress=step
            )
        else:
            test = None if table is None else renamed(table, columns)
            result = evaluation.evaluate_prediction(
                base, test, split=evaluation.Split(**split), learners=learners, progress=step
            )
        if report:
            step("Drawing the report")
            evaluation.write_report(base, result, report, regions=regions or ())
    if as_json:
        show.print_json(result)
    for title, header, rows in () if as_json else tables(result):
        show.line(title, bold=True)
        show.table(header, rows, numbers=(int, Number))
        show.line()
    for note in [*result.notes, *([f"Wrote {report}."] if report else [])]:
        show.say(note)
