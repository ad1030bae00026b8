"""English given names and their nicknames, as the package `nicknames` lists them."""

from functools import cache


@cache
def known_given_names() -> frozenset[str]:
    """Return every listed name and nickname, in lower case."""
    from nicknames import NickNamer

    listed = NickNamer()
    return frozenset(listed.nickname_lookup.keys() | listed.canonical_lookup.keys())


def formal_names(name: str) -> frozenset[str]:
    """Return the names that a nickname may stand for: `bill` gives `william`, among others."""
    return _formal_names_by_nickname().get(name, frozenset())


@cache
def _formal_names_by_nickname() -> dict[str, frozenset[str]]:
    from nicknames import NickNamer

    return {nickname: frozenset(names) for nickname, names in NickNamer().canonical_lookup.items()}
