"""Delimiters, quotation marks and formulas in CSV files."""

import csv
import io
import re
from pathlib import Path

import polars as pl
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from support import cbr, read_rows, write_grid

from cbr import InputError
from cbr.files import Source, read_table, write_table

QUICK = settings(max_examples=100, deadline=None, derandomize=True, suppress_health_check=list(HealthCheck))


def cells_of(text, name="t.csv"):
    Path(name).write_bytes(text.encode())
    table = read_table(name).drop("cbr_row")
    return [table.columns, *map(list, table.rows())]


@pytest.mark.parametrize("header", ["title", "product title"])
@pytest.mark.parametrize(
    "values",
    [
        ["Watch 42mm | Ombray", "Chain | Larkmoor Gifts", "Ring | Ombray"],
        ["red|green", "blue|black", "red|white"],
        ["plain", "a | b", "c | d", "e | f"],
        ["red; green", "blue; black"],
        ["red;green", "blue;black;grey", "red;white"],
        ["Smith, Jo", "Doe, Al"],
    ],
    ids=lambda values: values[0],
)
def test_a_header_of_one_column_is_not_split_by_its_values(header, values):
    assert cells_of("\n".join([header, *values])) == [[header], *([value] for value in values)]


@pytest.mark.parametrize("delimiter", ",;\t|")
@pytest.mark.parametrize("title", ["Stock\n", "Stock list\n\n"])
def test_a_title_does_not_decide_the_delimiter(delimiter, title):
    rows = [["name", "count"], ["pan", "3"], ["pot", "4"]]
    assert cells_of(title + "\n".join(map(delimiter.join, rows))) == rows


def test_the_named_header_decides_the_delimiter():
    Path("t.csv").write_text("Made today\n\ncolours\n\nred;green\nblue;black\n")
    assert read_table(Source(Path("t.csv"), header_row=3))["colours"].to_list() == ["red;green", "blue;black"]


@pytest.mark.parametrize(
    ("typed", "meant"),
    [
        ('"Pizza "N" Pub"', 'Pizza "N" Pub'),
        ('"Pizza "N""', 'Pizza "N"'),
        ('""N" Pub"', '"N" Pub'),
        ('"Pizza "N", Inc"', 'Pizza "N", Inc'),
        ('"She said, "no" twice"', 'She said, "no" twice'),
        ('"5" pipe"', '5" pipe'),
        ('5" pipe', '5" pipe'),
        ('"Big" Al', '"Big" Al'),
        ('Al "Big" Jones', 'Al "Big" Jones'),
        (' "a, ""b"""  ', 'a, "b"'),
    ],
)
def test_stray_quotes_are_text(typed, meant):
    text = f'a,b,c\n{typed},"x, y",z\n"p",q,{typed}\n"two\nlines",r,s\n'
    assert cells_of(text)[1:] == [[meant, "x, y", "z"], ["p", "q", meant], ["two\nlines", "r", "s"]]


@pytest.mark.parametrize("rows_before", [1, 20_000])
@pytest.mark.parametrize(
    "rest", ['"Oak,x\nAsh,y\n', '"Oak,x\n"Ash",y\n', '"Oak,"x"\n', 'x,"Oak\ny,"Ash, Elm"\n', 'x,"a "b"\nc"\n']
)
def test_a_quote_that_is_never_closed_swallows_no_row(rows_before, rest):
    with pytest.raises(InputError, match=f"row {rows_before + 2} has a quotation mark that is not closed"):
        cells_of("a,b\n" + "Elm,w\n" * rows_before + rest)


def test_a_cell_of_many_lines_has_a_limit():
    with pytest.raises(InputError, match="row 2 .* limit of 2,000,000 characters"):
        cells_of('a,b\n1,"' + ("x" * 99 + "\n") * 30_000 + '"\n')


@QUICK
@given(
    st.lists(st.lists(st.text('ab ,;"\r\n', max_size=8), min_size=2, max_size=2), min_size=1, max_size=5),
    st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
)
def test_well_formed_text_is_never_changed(pairs, quoting):
    rows = [[str(number), *pair] for number, pair in enumerate(pairs)]
    text = io.StringIO()
    csv.writer(text, quoting=quoting).writerows([["id", "x", "y"], *rows])
    Path("t.csv").write_bytes(text.getvalue().encode())
    table = read_table(Source(Path("t.csv"), encoding="utf-8", header_row=1))
    assert list(map(list, table.drop("cbr_row").fill_null("").rows())) == rows


@pytest.mark.parametrize(
    ("name", "text"),
    [("t.csv", "n,name\n1,pan"), ("t.json", '[{"n": "1", "name": "pan"}]'), ("t.yaml", "- n: 1\n  name: pan")],
)
def test_a_code_fence_is_no_part_of_the_table(name, text):
    assert cells_of(f"```{name[2:]}\n{text}\n```\n", name) == [["n", "name"], ["1", "pan"]]


@QUICK
@given(st.lists(st.text("''=+-@ \t\r\n1a(,\"", min_size=1, max_size=5), min_size=1), st.sampled_from(["csv", "tsv"]))
def test_no_cell_runs_and_every_cell_comes_back(cells, extension):
    path = Path(f"t.{extension}")
    table = pl.DataFrame({"=n": [str(number) for number in range(len(cells))], "'=text": cells})
    write_table(path, table)
    with path.open(newline="") as file:
        written = [cell for row in csv.reader(file, delimiter="," if extension == "csv" else "\t") for cell in row]
    assert not [cell for cell in written if re.match(r"\s*([=@]|[+-].*[a=@+])|[\t\r]", cell, re.DOTALL)]
    assert read_table(Source(path, header_row=1)).drop("cbr_row").equals(table)


def test_numbers_and_phone_numbers_are_written_as_they_are():
    cells = [
        "-5",
        "+1.5e3",
        "-1,250.50",
        "-$4",
        "-3%",
        "+1 (555) 010-2000",
        "+44 20 7946 0000 x12",
        "-",
        "+",
        "'tis",
        "'-5",
    ]
    write_table(Path("t.csv"), pl.DataFrame({"text": cells, "number": -1.5}))
    assert read_rows("t.csv") == [{"text": cell, "number": "-1.5"} for cell in cells]


@pytest.mark.parametrize(
    "flags", [["--output", "-"], ["--output", "out.csv"], ["--output", "out.csv", "--keep-layout"]]
)
def test_results_hold_no_formula(town, flags):
    link = '=HYPERLINK("x","y")'
    write_grid("typed.csv", [["=title"], [], ["address", "@note"], ["105 Juniper Ave", link], ["-2+3", "-5"]])
    printed = cbr("correct", "--input", "typed.csv", *flags).stdout
    text = printed if "-" in flags else Path("out.csv").read_text()
    cells = [cell for row in csv.reader(io.StringIO(text)) for cell in row]
    assert {"'@note", f"'{link}", "'-2+3", "-5"} <= set(cells)
    assert not [cell for cell in cells if cell.startswith(("=", "@"))]
    assert [row[:2] for row in cells_of(text)] == [["address", "@note"], ["105 Juniper Ave", link], ["-2+3", "-5"]]
