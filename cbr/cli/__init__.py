"""The command line. Each command imports what it needs when it runs, so that `--help` is instant."""

import atexit
import errno
import gc
import io
import sys
from typing import Any

import click

from cbr.cli import (
    base_commands,
    correct_command,
    dedupe_commands,
    demo,
    evaluate_command,
    import_commands,
    learn_commands,
    query_commands,
    serve_command,
    signals,
)
from cbr.cli.options import OBJECTS_PER_COLLECTION, printable
from cbr.errors import CbrError, is_closed_pipe

_COMMANDS = [
    demo.demo,
    import_commands.import_,
    correct_command.correct,
    dedupe_commands.standardize,
    learn_commands.review,
    learn_commands.retain,
    query_commands.retrieve,
    query_commands.solve,
    dedupe_commands.dedupe,
    query_commands.recommend,
    learn_commands.learn,
    learn_commands.history,
    learn_commands.undo,
    learn_commands.prune,
    import_commands.schema,
    base_commands.info,
    base_commands.export,
    evaluate_command.evaluate,
    serve_command.serve,
]
_ONE_CHANGE = [
    import_commands.import_,
    import_commands.schema,
    learn_commands.retain,
    learn_commands.learn,
    learn_commands.undo,
    learn_commands.prune,
]
for _command in _COMMANDS:
    if _command.callback and _command in _ONE_CHANGE:
        _command.callback = signals.ends_with_commit(_command.callback)
    # `correct` takes the interrupts itself, once its helpers are under way.
    if _command.callback and _command is not correct_command.correct:
        _command.callback = signals.stoppable(_command.callback)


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
            with signals.by_exception():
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
