"""Excel's number format codes, such as `#,##0.00;(#,##0.00)`: the built-in ones, and their tokens."""

import re

# The ids of the formats that a workbook need not spell out. Those from 27 to 36 and from 50 on are East Asian or Thai.
_BUILT_IN_IDS = {
    "0": [1],
    "0.00": [2],
    "#,##0": [3],
    "#,##0.00": [4],
    "$#,##0;($#,##0)": [5, 6, 42],
    "$#,##0.00;($#,##0.00)": [7, 8, 44],
    "#,##0;(#,##0)": [37, 38, 41],
    "#,##0.00;(#,##0.00)": [39, 40, 43],
    "0%": [9],
    "0.00%": [10],
    # Dates differ by country, and are all written one way here. Some ids, such as 34, are a date in Japan and a time
    # in China. They count as dates, since a date under one day is written as a time.
    "yyyy-mm-dd": [*range(14, 18), 22, *range(27, 32), 34, 35, 36, *range(50, 59), *range(71, 75), 77, 81],
    "h:mm AM/PM": [18],
    "h:mm:ss AM/PM": [19],
    "h:mm": [20, 32, 75],
    "h:mm:ss": [21, 33, 76],
    "mm:ss": [45, 78],
    "[h]:mm:ss": [46, 79],
    "mm:ss.0": [47, 80],
}
BUILT_IN = {format_id: code for code, format_ids in _BUILT_IN_IDS.items() for format_id in format_ids}

# Quoted text, an escaped or padding character, anything in brackets, a keyword, a unit of time, or one character.
_TOKEN = re.compile(r'"[^"]*"|[\\_*].|\[[^\]]*\]|AM/PM|A/P|General|h+|m+|s+|.', re.IGNORECASE | re.DOTALL)

Section = list[str]


def split_sections(code: str) -> list[Section]:
    """Return the tokens of each part of a code between semicolons: `0%;-0` gives `0`, `%` and `-`, `0`."""
    sections: list[Section] = [[]]
    for token in _TOKEN.findall(code):
        if token == ";":
            sections.append([])
        else:
            sections[-1].append(token)
    return sections


def printed_text(token: str) -> str:
    """Return what a token prints. A colour or padding prints nothing, and `[$€-407]` its currency."""
    if token.startswith("[$"):
        currency, _, _locale = token[2:-1].partition("-")
        return currency
    if token.startswith(("[", "_", "*")):
        return ""
    if token.startswith("\\"):
        return token[1:]
    return token.strip('"')
