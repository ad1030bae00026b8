"""The generated pages of the manual. `make docs` writes them."""

import inspect
import re
import textwrap
from functools import cached_property
from importlib import import_module

import click
from support import ROOT

from cbr.cli import main

SECTIONS = {
    "The engine": ["cbr", "cbr.address", "cbr.records", "cbr.jobs", "cbr.files", "cbr.evaluation"],
    "Textbook estimators": ["cbr.estimators"],
}
# Classes with members that may change, and their members that stay.
ONLY = {"Domain": "cases rules candidates key label new_case rules_from practice".split()}
INTERNAL = {"view", "domain", "records", "locked", "symbol_key", "of", "stored"}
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
    for title, modules in SECTIONS.items():
        parts.append(f"## {title}")
        for module in map(import_module, modules):
            for name in module.__all__:
                parts += _entry(module, name)
    return "\n\n".join(parts) + "\n"


def _entry(module, name):
    thing = getattr(module, name)
    parts = [f"### {module.__name__}.{name}"]
    is_called_by_users = inspect.isfunction(thing) or module.__name__ == "cbr.estimators"
    if is_called_by_users:
        parts.append(f"`{_call(name, thing)}`")
    parts.append(_text(thing))
    if inspect.isclass(thing):
        for member_name, member in _members(thing):
            parts += [f"#### `{_call(f'{name}.{member_name}', member)}`", _text(member)]
    return parts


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
