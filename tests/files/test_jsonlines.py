import pytest

from tests.files.helpers import assert_clean, fit, refusal

LINES = '{"x": 0, "y": 1}\n{"y": 3, "x": 1.0, "z": [{}]}\n\n{"x": "2", "y": 2e0}\n{"x": 3, "y": 5}\n'


def test_absent_and_null_values_skip_the_row():
    assert_clean(fit('{"z": 1}\n' + LINES + '{"x": 1}\n{"x": 1, "y": null}\n{"x": NaN, "y": 1}'), skipped=4)


def test_a_key_may_first_appear_late():
    assert_clean(fit('{"z": 1}\n' * 1500 + LINES), skipped=1500)


def test_keys_are_text():
    lines = "".join(f'{{"x": 1, "y": 1, "k": {key}}}\n' for key in ("7", '"7"', "true", "null", "1.50"))
    groups = fit(lines + '{"x": 1, "y": 1}', by="k").model
    assert {key: model.n for key, model in groups.items()} == {"7": 2, "true": 1, "": 2, "1.50": 1}


@pytest.mark.parametrize("role", ["x", "y", "weight", "by"])
def test_an_unknown_key_lists_the_real_ones(role):
    assert "there is no column 'w'; the columns are 'x', 'y', 'z'" in refusal(LINES, **{role: "w"})


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ('{"x": 1, "y": Infinity}', ", column 'y': 'Infinity' is not finite"),
        ('{"x": true, "y": 1}', ", column 'x': 'true' is not a number"),
        ('{"x": [1], "y": 1}', ", column 'x': the value is an array"),
        ('{"x": 1, "y": 1, "x": 2}', ", column 'x': the key is repeated"),
        ('{"x": 1, "y"', "is not one JSON object"),
        ("[1, 2]", "is not a JSON object"),
        pytest.param('{"z": ' + "[" * 100 + "]" * 100 + "}", "limit of 100 levels", id="just too deep"),
        pytest.param('{"z": ' + "[" * 100_000, "limit of 100 levels", id="far too deep"),
    ],
)
def test_a_wrong_line_is_named_or_skipped(line, expected):
    message = refusal(LINES + line)
    assert message.startswith("data, line 6")
    assert expected in message
    assert_clean(fit(LINES + line, skip_bad=True), skipped=1)


def test_nesting_up_to_the_limit_is_read():
    assert_clean(fit(LINES + '{"z": ' + "[" * 99 + "]" * 99 + "}"), skipped=1)


def test_one_array_is_refused_with_advice():
    assert "one object a line" in refusal('[\n {"x": 1, "y": 2}\n]')
