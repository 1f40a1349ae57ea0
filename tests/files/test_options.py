import pytest

from online_regression import fit_files


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ({"delimiter": "::"}, "delimiter"),
        ({"delimiter": '"'}, "delimiter"),
        ({"decimal": ";"}, "decimal mark"),
        ({"per": "month"}, "time unit"),
        ({"skip": -1}, "negative"),
        ({"no_header": True}, "by number"),
        ({"date_format": "%Q"}, "not a date format"),
        ({"date_format": "%Y %Z"}, "ignores the zone"),
        ({"encoding": "hex"}, "not a known text encoding"),
        ({"jobs": 0}, "at least 1"),
    ],
)
def test_a_wrong_option_is_refused_before_any_file_is_opened(options, expected):
    with pytest.raises(ValueError, match=expected):
        fit_files("absent.csv", "x", "y", **options)


def test_an_unknown_option():
    with pytest.raises(TypeError, match="'sep'"):
        fit_files("absent.csv", "x", "y", sep=";")
