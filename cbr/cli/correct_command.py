"""`cbr correct`."""

import shlex
from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

import cbr
from cbr.cli import options, show, signals
from cbr.source import Source

if TYPE_CHECKING:
    from cbr import Answer, Status
    from cbr.jobs.tally import Tally

_MOST_SHOWN, _MOST_LEARNED = 10, 40


@click.command()
@click.argument("address", nargs=-1)
@options.db
@options.input_file("A file of typed addresses, a folder of such files, or - for standard input.")
@options.output
@options.columns
@options.keep
@options.keep_layout
@options.accept
@options.level
@options.learn
@click.option("--keep-learned", is_flag=True, help="Keep the places that the file taught as rules.")
@click.option("--report", type=options.FILE, metavar="FILE.html", help="Also write one page about the results.")
@click.option(
    "--workers", type=click.IntRange(1, 64), metavar="N", help="Processes to use.  [default: up to 4, for a long file]"
)
@click.option(
    "--chunk-rows",
    type=click.IntRange(1),
    default=25_000,
    metavar="N",
    help="Rows to work on at a time.  [default: 25000]",
)
@click.option("--scheduler", metavar="ADDRESS", help="Run on this Dask scheduler.")
@click.option("--worker-db", metavar="FILE", help="Where Dask's workers find the case base.  [default: as --db]")
@options.as_json
def correct(
    address: tuple[str, ...], db: Path, source: Source | None, output: Path | None, as_json: bool, **job: Any
) -> None:
    """Correct one address, or a file of them.

    A file's columns are found by their headers, and by what the list confirms.
    """
    options.require_one(
        address or None,
        source,
        "an address",
        output=output,
        keep=job["keep"],
        map=job["columns"],
        scheduler=job["scheduler"],
        report=job["report"],
        **{"keep-learned": job["keep_learned"], "keep-layout": job["keep_layout"]},
    )
    if job["keep_learned"] and not job["learn"]:
        raise click.UsageError("--keep-learned and --no-learn exclude each other.")
    if source is None:
        signals.take_interrupts()
        from cbr.cycle.answers import holds_no_list

        with cbr.CaseBase.open(db) as base:
            if not (domain := base.domain).can_correct:
                raise holds_no_list(domain)
            query = " ".join(address) if domain.text_field else options.pairs(address, "FIELD=VALUE")
            answer = base.answer(query, accept=job["accept"], level=job["level"])
        show.print_json(domain.result(answer)) if as_json else explain(answer, domain.statuses)
        return
    from cbr.cli.worker_processes import helpers

    workers = job.pop("workers")
    with helpers(source.path, 1 if job["scheduler"] else workers) as pools, show.progress() as step:
        from cbr.jobs import correct_file

        tally = correct_file(
            db,
            source,
            output or "-",
            helpers=pools,
            progress=lambda so_far: step(f"Corrected {show.count(so_far.rows, 'row')}"),
            **job,
        )
    summarise(tally, output, as_json)
    if job["report"]:
        show.say(f"Wrote the report to {job['report']}.")
    if job["keep_learned"]:
        show.say(show.kept_rules(tally.kept))
    doubts = sum(tally.statuses[name] for name, status in tally.meanings.items() if status.is_doubt)
    if output and str(output) != "-" and doubts > tally.reasons["out_of_area"] and tally.has_cases:
        same = [word for field, name in job["columns"].items() for word in ("--map", f"{field}={name}")]
        same += ["--level", job["level"]] * bool(job["level"]) + ["--no-learn"] * (not job["learn"])
        same += ["--all-sheets"] * (source.all_sheets and job["keep_layout"])
        command = shlex.join(["cbr", "review", "--db", str(db), "--input", str(output), *same])
        show.say(f"To go through the doubtful rows: {command}")


def explain(answer: "Answer", statuses: "Mapping[str, Status]") -> None:
    """Print one answer with its reasons and alternatives."""
    verdict = "accepted" if answer.accepted else "not accepted"
    show.line(f"{answer.status}: {statuses[answer.status].meaning} ({verdict})", bold=True)
    if answer.message:
        show.line(f"{answer.message} ({answer.reason})" if answer.reason else answer.message)
    if answer.label:
        link = "nearest listed id" if answer.adapted else "id"
        show.line(answer.label)
        if answer.id is not None:
            show.line(f"{link} {answer.id}, confidence {answer.confidence:.3f}")
    if answer.located:
        show.line(f"at {answer.lat:.6f}, {answer.lon:.6f} ({answer.located})")
    if answer.decided_by:
        show.line(f"by {answer.decided_by}")
    if answer.reasons:
        show.line()
        show.table(
            ["field", "typed", "listed", "why", "cost"],
            [(r.field, r.typed, r.listed, r.note, r.cost or None) for r in answer.reasons],
        )
    else:
        for change in answer.notes:
            show.line(change)
    if answer.alternatives:
        show.line()
        show.table(
            ["id", "alternative", "confidence"],
            [(c.id, c.label, c.confidence) for c in answer.alternatives[:_MOST_SHOWN]],
        )
        if (more := len(answer.alternatives) - _MOST_SHOWN) > 0:
            show.line(f"and {more} more; --json lists them")


def summarise(tally: "Tally", output: Path | None, as_json: bool) -> None:
    """Print what a job on a file has done."""
    is_file = output is not None and str(output) != "-"
    counts = {status: tally.statuses[status] for status in tally.meanings} if tally.statuses else {}
    if tally.warning:
        show.say(tally.warning)
    show.mapping(tally.columns)
    for note in tally.notes:
        show.say(note)
    if tally.learned:
        show.say("Learned from this file (--keep-learned keeps it as rules, --no-learn switches it off):")
        learned = [(rule.kind, rule.typed, rule.meant, rows) for rule, rows in tally.learned]
        show.table(["kind", "typed", "means", "addresses"], learned[:_MOST_LEARNED], err=True)
        if (more := len(learned) - _MOST_LEARNED) > 0:
            show.say(f"and {more} more; --report and --json list them")
    if counts:
        rows = [
            (status, number, f"{number / tally.rows:6.1%}", tally.meanings[status].meaning)
            for status, number in counts.items()
        ]
        show.table(["status", "rows", " share", "meaning"], rows, err=True)
    if tally.reasons:
        show.say("Not accepted: " + ", ".join(f"{reason} {rows:,}" for reason, rows in tally.commonest_reasons))
    if tally.located:
        kinds = ", ".join(f"{kind} {rows:,}" for kind, rows in tally.located.most_common())
        show.say(f"Located {tally.located.total():,} of {show.count(tally.rows, 'row')}: {kinds}")
    show.say(f"Wrote {show.count(tally.rows, 'row')} to {output if is_file else 'standard output'}.")
    if as_json and is_file:
        about = {"rows": tally.rows, "statuses": counts, "columns": tally.columns, "output": str(output)}
        taught = [rule._asdict() | {"rows": rows} for rule, rows in tally.learned]
        notes = [*filter(None, [tally.warning]), *tally.notes]
        show.print_json(
            about
            | {"reasons": dict(tally.commonest_reasons), "learned": taught, "notes": notes, "located": tally.located}
        )
