import pytest
from hypothesis import given
from hypothesis import strategies as st

from app.geometry.lengths import parse_length_m


@pytest.mark.parametrize(
    "typed",
    [
        "15.24cm",
        " 15,24 CM ",
        "152.4 mm",
        "0.1524",
        ".1524m",
        "6in",
        '6"',
        "6 in.",
        "0.5 feet",
        "15.24\N{NO-BREAK SPACE}cm",
    ],
)
def test_one_length_as_people_type_it(typed):
    assert parse_length_m(typed) == pytest.approx(0.1524)


def test_parts_add_up():
    assert parse_length_m("5' 11\"") == pytest.approx(1.8034)
    assert parse_length_m("1m 20cm") == pytest.approx(1.2)


@pytest.mark.parametrize(
    "typed", ["", "cm", "-2m", "0", "nan", "1e3", "1,500 mm", "1.2.3m", "1m20", "15 kg", "1 500mm"]
)
def test_anything_doubtful_is_refused(typed):
    with pytest.raises(ValueError, match=r"Write|more than zero"):
        parse_length_m(typed)


@given(st.floats(0.001, 9999), st.sampled_from([("mm", 0.001), (" cm", 0.01), ("M", 1.0)]))
def test_what_is_printed_reads_back(number, unit):
    assert parse_length_m(f"{number:.6f}{unit[0]}") == pytest.approx(number * unit[1], abs=1e-6)
