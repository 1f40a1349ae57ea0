"""Tables in random dialects, and text that is nearly a table."""

import json
from typing import NamedTuple

from hypothesis import strategies as st

_NUMBERS = st.one_of(
    st.integers(-99, 99),
    st.integers(-4000, 4000).map(lambda quarters: quarters / 4),
    st.integers(0, 999).map(lambda offset: 1_800_000_000_000_000_000 + offset),
)
_NOTES = st.lists(
    st.sampled_from(['"', ",", ";", "\t", "|", " ", "\n", "\r\n", "\r", "7", "é", "\n7,7,7\n"]), max_size=5
)
_ROWS = st.lists(st.tuples(_NUMBERS | st.none(), _NUMBERS, _NOTES.map("".join)), max_size=20)


class Written(NamedTuple):
    data: bytes
    xs: list
    ys: list
    skipped: int
    decimal: str


@st.composite
def tables(draw):
    rows = draw(_ROWS)
    names = draw(st.permutations(["x", "y", "note"]))
    records = [dict(zip(["x", "y", "note"], row, strict=True)) for row in rows]
    mark = draw(st.sampled_from(".,"))
    lines = draw(_delimited_lines(names, records, mark) | _json_lines(names, records) if rows else st.just(["x,y"]))
    end = draw(st.sampled_from(["\n", "\r\n", "\r"]))
    blank = draw(st.sampled_from([end, end + end, end + " " + end]))
    text = draw(st.sampled_from(["", "\ufeff"])) + blank.join(lines) + draw(st.sampled_from(["", end]))
    used = [row for row in rows if row[0] is not None]
    return Written(text.encode(), [row[0] for row in used], [row[1] for row in used], len(rows) - len(used), mark)


@st.composite
def _json_lines(draw, names, records):
    spell, is_ascii = draw(st.sampled_from([str, str.upper])), draw(st.booleans())
    objects = [
        {spell(name): record[name] for name in names if record[name] is not None or index % 2 == 0}
        for index, record in enumerate(records)
    ]
    return [json.dumps(fields, ensure_ascii=is_ascii) for fields in objects]


@st.composite
def _delimited_lines(draw, names, records, mark):
    delimiter = draw(st.sampled_from(",;\t| "))
    missing = draw(st.sampled_from(["", "NA", "N/A", "null", "NaN"]))
    quote_all, trailing = draw(st.booleans()), draw(st.sampled_from(["", delimiter]))
    spell = draw(st.sampled_from([str, str.upper, " {} ".format]))

    def field(value):
        text = missing if value is None else value if isinstance(value, str) else repr(value).replace(".", mark)
        needs_quotes = (
            quote_all or set(text) & set(f'"\r\n{delimiter}') or (delimiter == " " and text.split() != [text])
        )
        return '"' + text.replace('"', '""') + '"' if needs_quotes else text

    above = draw(st.lists(st.sampled_from(["Monthly report", "# x and y, as measured", "Source: a; b"]), max_size=2))
    table = [map(spell, names), *([record[name] for name in names] for record in records)]
    return above + [delimiter.join(map(field, row)) + trailing for row in table]


NUMBER_CELLS = [
    *(
        "0",
        "1",
        "-2.5",
        "3e2",
        ".5",
        "5.",
        "+7",
        " 4 ",
        "-0",
        "007",
        "1,5",
        "1,234",
        "1.234",
        "1 234",
        "-999",
        "-999.0",
    ),
    *(
        "",
        " ",
        "NA",
        "nan",
        "NAN",
        "-nan",
        "nAn",
        "nan(1)",
        "null",
        "#N/A",
        "inf",
        "-Infinity",
        "1e999",
        "1e200",
        "1e-400",
    ),
    *("1_0", "0x10", "1e", "１", "−3", "true", "9007199254740993", "1800000000000000001", "1.8e18", "9" * 25),
]
TIME_CELLS = [
    *(
        "2026-01-02",
        "2026-01-03T04",
        "2026-01-03 04:05",
        "2026-01-03T04:05:06",
        "2026-01-03t04:05:06z",
        "20260103T0405",
    ),
    *("2026-01-03T04:05Z", "2026-01-03T04:05+01", "2026-01-03T04:05:06-0130", "2026-01-03 04:05:06 +01:00"),
    *(
        "2026-01-03T04:05:06.5",
        "2026-01-03T04:05:06,5",
        "2026-01-03T04:05:06.123456789Z",
        "2026-01-03T04:05:06.5 +01:00",
    ),
    *("2026-01-03 04:05:06 UTC", "2026-01-03T04:05:06.", "2026-01-03T04:05.5", "2026-01-03Z", "2026-01-03+01:00"),
    *("2026-02-30", "2026-01-03T24:00", "2026-01-03T23:59:60", "2026-01-03T04:05+25:00", "2026-W01-1", "2026-01"),
    *("0001-01-01", "9999-12-31", "1969-12-31T23:59:59.5", " 2026-01-02 ", "", "NA", "5"),
]
_DEBRIS = [
    *(
        b"x",
        b"y",
        b"k",
        b"1",
        b"2.5",
        b"-",
        b"e9",
        b"NA",
        b"Total",
        b"2026-01-02",
        b"#",
        b"\xff",
        b"\0",
        b"\xef\xbb\xbf",
    ),
    *(b",", b";", b"\t", b" ", b'"', b"\n", b"\n", b"\r", b"1,2,a\n", b"3,5,b\n", b",,\n", b"\xc2\xa0", b"\x0c"),
    *(b"{", b"}", b"[", b"]", b":", b'"x":', b'"y":', b'{"x":1,"y":2}\n', b'{"x":3,"y":1,"k":"\\udc00"}\n'),
]
_STARTS = [b"", b"x,y,k\n", b"x;y;k\n", b"x y k\n", b'{"x":0,"y":1,"k":"a"}\n', b"\x1f\x8b", b"\xfd7zXZ\0", b"PAR1\x15"]

debris = st.builds(
    lambda start, pieces: start + b"".join(pieces),
    st.sampled_from(_STARTS),
    st.lists(st.sampled_from(_DEBRIS) | st.binary(max_size=3), max_size=25),
)
