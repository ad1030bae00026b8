"""`cbr serve`."""

from contextlib import suppress
from pathlib import Path

import click

from cbr.cli import options, show
from cbr.errors import InputError, require_extra


@click.command()
@options.db
@click.option("--port", type=click.IntRange(0, 65535), default=8000, metavar="N", help="0 takes any.  [default: 8000]")
@click.option("--host", default="127.0.0.1", show_default=True, metavar="ADDRESS", help="Where to listen.")
@click.option(
    "--token", envvar="CBR_TOKEN", metavar="TEXT", help="A secret that clients must send.  [default: $CBR_TOKEN]"
)
@click.option("--allow-host", "hosts", multiple=True, metavar="NAME", help="Also answer to this host name.")
def serve(db: Path, port: int, host: str, token: str | None, hosts: tuple[str, ...]) -> None:
    """Start the page and the JSON API on this machine.

    The case base need not exist yet: the page can import one.
    """
    require_extra("web", "fastapi", "uvicorn")
    from cbr.web import access, app

    if not token and (hosts or not access.is_loopback(host)):
        raise InputError("Serving beyond this machine needs a token. Give one with --token, or in $CBR_TOKEN.")
    if not db.parent.is_dir():
        raise InputError(f"The folder {db.parent} does not exist.")

    def announce(bound_port: int) -> None:
        host_in_url = f"[{host}]" if ":" in host else host
        query = "?token=YOUR_TOKEN" if token else ""
        show.say(f"Serving {db} at http://{host_in_url}:{bound_port}/{query} (Ctrl-C stops it)")

    host_names = tuple(name.lower() for name in (host, *hosts))
    with suppress(KeyboardInterrupt):
        app.serve(db, host, port, access.AccessRules(token, host_names), announce)
