"""Files that span many blocks."""

import csv
import random
from pathlib import Path

import pytest

from cbr.files import read_table


@pytest.mark.parametrize("odd", [[], ['7,5" pipe\r\n'], ["8,too,many,,\r\n"]])
def test_a_long_file_is_read_as_the_csv_module_reads_it(odd):
    chance = random.Random(0)
    kinds = ["1,plain,x\r\n", "\r\n", " , ,\r\n", "2,short\r\n", '3,"a,""b""",""\n', ",é, y\r\n", "\ufeff4,#,\\\n"]
    lines = ["n,text,more\r\n", *["1,plain,x\r\n"] * 60, *chance.choices(kinds, k=150_000), *odd, '5,"two\r\nlines",z']
    Path("long.csv").write_bytes("".join(lines).encode())
    with Path("long.csv").open(encoding="utf-8", newline="") as file:
        rows = list(enumerate(csv.reader(file), 1))[1:]
    padded = [(*(cell or None for cell in [*row, "", ""][:3]), number) for number, row in rows if "".join(row).strip()]
    assert read_table("long.csv").rows() == padded


@pytest.mark.parametrize("encoding", ["cp1252", "utf-8", "utf-16"])
@pytest.mark.parametrize("name", ["Zoe", "Zoë"])
def test_accents_anywhere_in_a_long_file(encoding, name):
    Path("long.csv").write_bytes(("name,note\n" + f"{name},{'x' * 995}\n" * 17_000 + "José,señor\n").encode(encoding))
    assert read_table("long.csv")["name"].unique(maintain_order=True).to_list() == [name, "José"]
