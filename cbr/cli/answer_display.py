"""One answer, and the summary of a file's answers, in a terminal."""

from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING

from cbr.cli import options, show

if TYPE_CHECKING:
    from cbr import Answer, Status
    from cbr.jobs.tally import Tally

_ALTERNATIVES_SHOWN = 10
_LEARNED_RULES_SHOWN = 40


def explain(answer: "Answer", statuses: "Mapping[str, Status]") -> None:
    """Print one answer with its reasons and alternatives."""
    verdict = "accepted" if answer.accepted else "not accepted"
    show.line(f"{answer.status}: {statuses[answer.status].meaning} ({verdict})", bold=True)
    if answer.message:
        show.line(f"{answer.message} ({answer.reason})" if answer.reason else answer.message)
    if answer.label:
        show.line(answer.label)
    if answer.label and answer.id is not None:
        id_name = "nearest listed id" if answer.adapted else "id"
        show.line(f"{id_name} {answer.id}, confidence {answer.confidence:.3f}")
    if answer.located:
        show.line(f"at {answer.lat:.6f}, {answer.lon:.6f} ({answer.located})")
    if answer.decided_by:
        show.line(f"by {answer.decided_by}")
    _show_reasons(answer)
    _show_alternatives(answer)


def summarise(tally: "Tally", output: Path | None, as_json: bool) -> None:
    """Print what a job on a file has done."""
    if tally.warning:
        show.say(tally.warning)
    show.mapping(tally.columns)
    show.notes(tally.notes)
    _show_learned_rules(tally)
    _show_counts(tally)
    if checked := tally.checked:
        show.say(checked)
    destination = output if options.is_file(output) else "standard output"
    show.say(f"Wrote {show.count(tally.rows, 'row')} to {destination}.")
    if as_json and options.is_file(output):
        show.print_json(_plain_summary(tally, output))


def _show_reasons(answer: "Answer") -> None:
    if not answer.reasons:
        for note in answer.notes:
            show.line(note)
        return
    rows = [(reason.field, reason.typed, reason.listed, reason.note, reason.cost or None) for reason in answer.reasons]
    show.line()
    show.table(["field", "typed", "listed", "why", "cost"], rows)


def _show_alternatives(answer: "Answer") -> None:
    if not answer.alternatives:
        return
    rows = [(rival.id, rival.label, rival.confidence) for rival in answer.alternatives]
    show.line()
    show.table(["id", "alternative", "confidence"], rows[:_ALTERNATIVES_SHOWN])
    if len(rows) > _ALTERNATIVES_SHOWN:
        show.line(f"and {len(rows) - _ALTERNATIVES_SHOWN} more; --json lists them")


def _show_learned_rules(tally: "Tally") -> None:
    if not tally.learned:
        return
    rows = [(rule.kind, rule.typed, rule.meant, addresses) for rule, addresses in tally.learned]
    show.say("Learned from this file (--keep-learned keeps it as rules, --no-learn switches it off):")
    show.table(["kind", "typed", "means", "addresses"], rows[:_LEARNED_RULES_SHOWN], err=True)
    if len(rows) > _LEARNED_RULES_SHOWN:
        show.say(f"and {len(rows) - _LEARNED_RULES_SHOWN} more; --report and --json list them")


def _show_counts(tally: "Tally") -> None:
    status_rows = [
        (status, rows, f"{rows / tally.rows:6.1%}", tally.meanings[status].meaning)
        for status, rows in _rows_by_status(tally).items()
    ]
    if status_rows:
        show.table(["status", "rows", " share", "meaning"], status_rows, err=True)
    if tally.reasons:
        show.say("Not accepted: " + ", ".join(f"{reason} {rows:,}" for reason, rows in tally.commonest_reasons))
    if tally.located:
        kinds = ", ".join(f"{kind} {rows:,}" for kind, rows in tally.located.most_common())
        show.say(f"Located {tally.located.total():,} of {show.count(tally.rows, 'row')}: {kinds}")
    for area_counts in tally.areas:
        show.say(area_counts.sentence)


def _rows_by_status(tally: "Tally") -> dict[str, int]:
    """Return every status with its count, in the domain's order, or nothing for a file with no rows."""
    if not tally.statuses:
        return {}
    return {status: tally.statuses[status] for status in tally.meanings}


def _plain_summary(tally: "Tally", output: Path | None) -> dict[str, object]:
    return {
        "rows": tally.rows,
        "statuses": _rows_by_status(tally),
        "columns": tally.columns,
        "output": str(output),
        "reasons": dict(tally.commonest_reasons),
        "learned": [rule._asdict() | {"rows": rows} for rule, rows in tally.learned],
        "notes": [tally.warning, *tally.notes] if tally.warning else tally.notes,
        "located": tally.located,
        "checked": tally.checked,
        "areas": {counts.counted.full_name: dict(counts.rows) for counts in tally.areas},
    }
