"""`python -m cbr`."""

from cbr.cli import main

main(prog_name="cbr")
