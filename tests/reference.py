"""The command reference, from `--help`. `make docs` writes it."""

import click

from cbr.cli import main

_COMPLETION = """
## Shell completion

Add one line to your shell's start-up file:

```sh
eval "$(_CBR_COMPLETE=bash_source cbr)"    # bash
eval "$(_CBR_COMPLETE=zsh_source cbr)"     # zsh
_CBR_COMPLETE=fish_source cbr | source     # fish
```
"""


def page():
    top = click.Context(main, info_name="cbr", terminal_width=100, **main.context_settings)
    contexts = [top, *(click.Context(command, top, name) for name, command in main.commands.items())]
    sections = "".join(f"\n## {context.command_path}\n\n```text\n{context.get_help()}\n```\n" for context in contexts)
    return f"# Commands\n\nGenerated from `--help` by `make docs`.\n{sections}{_COMPLETION}"


if __name__ == "__main__":
    print(page(), end="")
