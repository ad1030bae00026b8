from cbr.cli import main

main(prog_name="cbr")
