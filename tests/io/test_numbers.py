import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from eldr.io.numbers import AmbiguousNumberError, parse_localized_number


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("1.234", 1.234),
        ("0,123", 0.123),
        ("1,234e3", 1234),
        ("1.234.567", 1234567),
        ("1\u202f234,5", 1234.5),
        ("1\u2019234.5", 1234.5),
        ("(1,234.5)", -1234.5),
        ("\u20130.5", -0.5),
        ("0.15D+01", 1.5),
        ("1,5 × 10^-3", 0.0015),
    ],
)
def test_a_number_with_one_reading_is_parsed(text, expected):
    assert parse_localized_number(text) == expected


@pytest.mark.parametrize(
    "text", ["1 2", "1.5 2.5", "1,234 567.8", "1.2.3", "45%", "1e", ".", "1_0"]
)
def test_other_text_is_not_a_number(text):
    with pytest.raises(ValueError, match="is not a number"):
        parse_localized_number(text)


@settings(derandomize=True, database=None, deadline=None)
@given(
    st.floats(-1e9, 1e9),
    st.integers(0, 5),
    st.sampled_from([".", ",", ".,", ". ", ",.", ", ", ".'"]),
)
def test_a_formatted_number_is_read_as_written_or_refused(number, decimal_count, marks):
    plain = f"{number:,.{decimal_count}f}"
    text = plain.translate({ord("."): marks[0], ord(","): marks[1:]})
    is_grouped_with_one_point = text.count(".") == 1 and marks == ",." and not decimal_count
    try:
        parsed = parse_localized_number(text)
    except AmbiguousNumberError:
        assert text[-4] == ","
    else:
        # Alone, 1.234 is a decimal; only a table's other numbers can show that it is not.
        assert parsed == float(text if is_grouped_with_one_point else plain.replace(",", ""))
