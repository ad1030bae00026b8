"""The command line. Each command imports what it needs when it runs, so that `--help` is instant."""

import atexit
import errno
import gc
import io
import sys
from typing import Any

import click

from cbr.cli import bases, correcting, demo, duplicates, evaluating, importing, learning, queries, serving, stopping
from cbr.cli.options import OBJECTS_PER_COLLECTION, printable
from cbr.errors import CbrError, is_closed_pipe

_COMMANDS = [
    demo.demo,
    importing.import_,
    correcting.correct,
    duplicates.standardize,
    learning.review,
    learning.retain,
    queries.retrieve,
    queries.solve,
    duplicates.dedupe,
    queries.recommend,
    learning.learn,
    learning.history,
    learning.undo,
    learning.prune,
    importing.schema,
    bases.info,
    bases.export,
    evaluating.evaluate,
    serving.serve,
]
_ONE_CHANGE = [importing.import_, importing.schema, learning.retain, learning.learn, learning.undo, learning.prune]
for _command in _COMMANDS:
    if _command.callback and _command in _ONE_CHANGE:
        _command.callback = stopping.ends_with_commit(_command.callback)
    # `correct` takes the interrupts itself, once its helpers are under way.
    if _command.callback and _command is not correcting.correct:
        _command.callback = stopping.stoppable(_command.callback)


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(self.commands)

    def invoke(self, ctx: click.Context) -> Any:
        gc.set_threshold(OBJECTS_PER_COLLECTION)
        atexit.register(gc.freeze)
        for stream in (sys.stdout, sys.stderr):
            # A Windows console or pipe may be in an encoding that lacks a user's letters.
            if isinstance(stream, io.TextIOWrapper):
                stream.reconfigure(errors="backslashreplace")
        try:
            with stopping.by_exception():
                return super().invoke(ctx)
        except CbrError as error:
            raise click.ClickException("\n".join(map(printable, str(error).split("\n")))) from None
        except OSError as error:
            if is_closed_pipe(error):
                # Click ends quietly on this one.
                raise BrokenPipeError(errno.EPIPE, error.strerror) from None
            raise


@click.group(cls=_Commands, commands=_COMMANDS, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="cbr", prog_name="cbr")
def main() -> None:
    """Case-based reasoning that knows when it is wrong, says why, and learns.

    Start with `cbr demo`.
    """
