"""The generated pages of the manual. `make docs` writes them."""

import inspect
import re
import textwrap
from functools import cached_property
from importlib import import_module

import click
from support import ROOT

from cbr.cli import main

MODULES = ["cbr", "cbr.address", "cbr.records", "cbr.jobs", "cbr.files", "cbr.evaluation", "cbr.estimators"]
# Classes with members that may change, and their members that stay.
ONLY = {"Domain": "cases rules candidates key label new_case rules_from practice".split()}
INTERNAL = {"view", "domain", "locked", "symbol_key", "of", "stored"}
_COMPLETION = """
## Shell completion

Add one line to your shell's start-up file:

```sh
eval "$(_CBR_COMPLETE=bash_source cbr)"    # bash
eval "$(_CBR_COMPLETE=zsh_source cbr)"     # zsh
_CBR_COMPLETE=fish_source cbr | source     # fish
```
"""


def commands():
    top = click.Context(main, info_name="cbr", terminal_width=100, **main.context_settings)
    contexts = [top, *(click.Context(command, top, name) for name, command in main.commands.items())]
    sections = "".join(f"\n## {context.command_path}\n\n```text\n{context.get_help()}\n```\n" for context in contexts)
    return f"# Commands\n\nGenerated from `--help` by `make docs`.\n{sections}{_COMPLETION}"


def api():
    parts = ["# API reference\n\nGenerated from the docstrings by `make docs`."]
    for module in map(import_module, MODULES):
        for name in module.__all__:
            thing = getattr(module, name)
            is_made_by_caller = inspect.isfunction(thing) or module.__name__ == "cbr.estimators"
            parts += [
                f"## {module.__name__}.{name}",
                *([f"`{_call(name, thing)}`"] if is_made_by_caller else []),
                _text(thing),
            ]
            for own, member in _members(thing) if inspect.isclass(thing) else ():
                parts += [f"### `{_call(f'{name}.{own}', member)}`", _text(member)]
    return "\n\n".join(parts) + "\n"


def _members(kind):
    ours = [base for base in reversed(kind.__mro__) if base.__module__.startswith("cbr.")]
    names = ONLY.get(kind.__name__) or dict.fromkeys(name for base in ours for name in vars(base))
    for name in (name for name in names if name[0] != "_" and name not in INTERNAL):
        member = getattr(kind, name, None)
        source = getattr(member, "fget", None) or getattr(member, "func", member)
        is_code = isinstance(member, property | cached_property) or inspect.isroutine(member)
        if is_code and getattr(source, "__module__", "").startswith("cbr."):
            yield name, member


def _call(name, thing):
    if not callable(thing):
        return name
    given = [p for p in inspect.signature(thing).parameters.values() if p.name != "self"]
    plain = inspect.Signature([p.replace(annotation=p.empty) for p in given])
    return name + re.sub(r"<function .*? at 0x\w+>", "...", str(plain))


def _text(thing):
    assert thing.__doc__ and not thing.__doc__.startswith(f"{getattr(thing, '__name__', '')}("), (
        f"{thing} has no docstring"
    )
    text = inspect.cleandoc(thing.__doc__)
    text, _, example = text.partition("\n\nExample:\n")
    text = re.sub(r"^    (\w+): ", r"- `\1`: ", re.sub(r"^(Args|Attributes):$", r"\1:\n", text, flags=re.M), flags=re.M)
    return text + (f"\n\n```python\n{textwrap.dedent(example)}\n```" if example else "")


PAGES = {ROOT / "docs" / "commands.md": commands, ROOT / "docs" / "api.md": api}

if __name__ == "__main__":
    for path, write in PAGES.items():
        path.write_text(write())
