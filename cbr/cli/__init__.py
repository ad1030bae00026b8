"""The command line. Each command imports what it needs when it runs, so that `--help` is instant."""

import atexit
import errno
import gc
import io
import sys

import click

from cbr.cli import (
    base_commands,
    correct_command,
    dedupe_command,
    demo,
    evaluate_command,
    import_commands,
    learn_commands,
    query_commands,
    review_command,
    serve_command,
    signals,
    standardize_command,
)
from cbr.cli.options import OBJECTS_PER_COLLECTION, printable
from cbr.errors import CbrError, is_closed_pipe

_COMMANDS = [
    demo.demo,
    import_commands.import_,
    correct_command.correct,
    standardize_command.standardize,
    review_command.review,
    learn_commands.retain,
    query_commands.retrieve,
    query_commands.solve,
    dedupe_command.dedupe,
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
_COMMANDS_WITH_ONE_COMMIT = [
    import_commands.import_,
    import_commands.schema,
    learn_commands.retain,
    learn_commands.learn,
    learn_commands.undo,
    learn_commands.prune,
]


def _with_signal_handling(command: click.Command) -> click.Command:
    assert command.callback is not None
    if command in _COMMANDS_WITH_ONE_COMMIT:
        command.callback = signals.ends_with_commit(command.callback)
    # `correct` takes the interrupts itself, once its helpers are under way.
    if command is not correct_command.correct:
        command.callback = signals.stoppable(command.callback)
    return command


def _set_up_process() -> None:
    gc.set_threshold(OBJECTS_PER_COLLECTION)
    atexit.register(gc.freeze)
    for stream in (sys.stdout, sys.stderr):
        # A Windows console or pipe may be in an encoding that lacks a user's letters.
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")


class _Commands(click.Group):
    """Lists the commands in the order of use, and shows cbr's errors with no traceback."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(self.commands)

    def invoke(self, ctx: click.Context) -> object:
        _set_up_process()
        try:
            with signals.as_exceptions():
                return super().invoke(ctx)
        except CbrError as error:
            lines = [printable(line) for line in str(error).split("\n")]
            raise click.ClickException("\n".join(lines)) from None
        except OSError as error:
            if is_closed_pipe(error):
                # Click ends quietly on this one.
                raise BrokenPipeError(errno.EPIPE, error.strerror) from None
            raise


@click.group(
    cls=_Commands,
    commands=[_with_signal_handling(command) for command in _COMMANDS],
    context_settings={"help_option_names": ["-h", "--help"]},
)
@click.version_option(package_name="cbr", prog_name="cbr")
def main() -> None:
    """Case-based reasoning that knows when it is wrong, says why, and learns.

    Start with `cbr demo`.
    """
