"""Every error that cbr raises on purpose. Each message names the cause and is fit to show a user."""

import errno
from collections.abc import Iterable
from difflib import get_close_matches
from importlib.util import find_spec

_MOST_NAMES_LISTED = 60


class CbrError(Exception):
    """The base of all of cbr's errors."""


class SchemaError(CbrError, ValueError):
    """A schema is wrong, or none can be inferred."""


class InputError(CbrError, ValueError):
    """A file, case, query or decision cannot be used."""


class UnknownIdError(InputError, KeyError):
    """No case has an id that was looked up."""

    # KeyError would put the message in quotes.
    __str__ = InputError.__str__


class CellError(InputError):
    """One cell of a table cannot be used. `problem` is the message without the column and the row."""

    problem = ""


class StoreError(CbrError):
    """A case base cannot be created, opened or written."""


def unknown(kind: str, name: object, known: Iterable[str]) -> str:
    """Return the message for a name that is not among the known ones, with the likeliest fix."""
    names = list(known)
    closest = get_close_matches(str(name), names, n=1)
    hint = f" Did you mean {closest[0]!r}?" if closest else ""
    return f"Unknown {kind} {name!r}.{hint} Choose from: {', '.join(names[:_MOST_NAMES_LISTED])}."


def require_extra(extra: str, *modules: str) -> None:
    """Raise an error that names the extra to install, unless these modules can be imported."""
    if not all(map(find_spec, modules)):
        raise CbrError(f'This needs the extra {extra!r}. In a clone of cbr, run: pip install ".[{extra}]"')


def is_closed_pipe(error: OSError) -> bool:
    """Say whether writing failed because the reader has gone. Windows calls that an invalid argument."""
    is_closed_on_windows = error.errno == errno.EINVAL and error.filename is None
    return error.errno == errno.EPIPE or is_closed_on_windows
