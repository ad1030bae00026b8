"""Reading a batch equals reading each text."""

import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from cbr.address.match.templates import STREET
from cbr.address.parse.phrase_patterns import PatternSplitter
from cbr.address.parse.phrases import StreetSplitter, name_words

WORDS = """
N WEST NORHT E ST AVE STRET LA PARK EXT MAIN O-NEIL 24 3RD TWENTY FIRST TH DR K ROUTE US CR RD 9A NO
COUNTY HWY MM BUS LOOP ROTUE S
""".split()
PHRASES = st.lists(st.sampled_from(WORDS), min_size=1, max_size=5).map(" ".join)


@given(st.lists(PHRASES, min_size=20, max_size=40))
def test_splitting_by_pattern_equals_splitting_each_phrase(phrases):
    splitter = StreetSplitter({})
    by_pattern = PatternSplitter(splitter)
    for phrase in phrases:
        splits = by_pattern.splits(phrase, words := tuple(phrase.split()))
        assert {(own.route or name_words(words[own.start : own.stop]), own.affixes, own.faults) for own in splits} == {
            (parts.name, ",".join(parts.affixes), parts.faults) for parts in splitter.readings(words, typos=True)
        }


@pytest.mark.parametrize("thorough", [False, True])
@given(
    st.sampled_from(["@", "ACME , @", "% @", "@ A"]),
    PHRASES,
    st.sampled_from(["", "%", "2ND FL", "REAR", "RING BELL"]),
    st.sampled_from(["", "LARKMOR", ", TANSY CREEK , OH", "TANSY CREEK OHIO", "DUNMERE"]),
)
def test_reading_a_template_equals_reading_its_text(corrector, thorough, head, phrase, unit, place):
    finder, masked = corrector.base.domain.finder, " ".join(filter(None, (head, phrase, unit, place)))
    (template,), (street,) = finder.template_maker.templates(pl.Series([masked]), thorough=thorough)
    filled = {(text.replace(STREET, street), context) for text, context in finder.reader.readings(template, thorough)}
    assert filled == set(finder.reader.readings(masked, thorough))
