"""The ways in which people write a negative number."""


def with_plain_sign(text: str) -> str:
    """Write a negative number as `-5`, where a spreadsheet has `(5)`, `5-` or a typographic minus."""
    text = text.replace("\N{MINUS SIGN}", "-")
    if text.startswith("(") and text.endswith(")"):
        return "-" + text[1:-1]
    return "-" + text[:-1] if text.endswith("-") else text
