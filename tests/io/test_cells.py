from datetime import date

import numpy as np
import pytest

from radstudy.base.errors import InputError
from radstudy.io.tables.cells import Cells, Origin, sorted_levels
from radstudy.io.tables.dates import read_dates
from radstudy.io.tables.options import TableOptions


def cells(*texts, **options):
    return Cells(
        "K",
        texts,
        [Origin("t.csv", row + 2, TableOptions(**options), options.get("decimal")) for row in range(len(texts))],
    )


@pytest.mark.parametrize(
    ("text", "value"),
    {
        "<0.1": 0.05,
        "＜ 10": 5,
        ">200": 200,
        "−2.5": -2.5,
        "45%": 45,
        "1 234.5": 1234.5,
        "1'234": 1234,
        "1,234,567": 1234567,
        "0,125": 0.125,
        "1,5E-3": 0.0015,
        **dict.fromkeys(["ND", "NA", "n/a", "/", "", "#DIV/0!", "-", "inf"], np.nan),
    }.items(),
)
def test_a_cell_is_read_the_same_whoever_else_is_in_the_column(text, value):
    for others in (["1", "2"], ["-700", "0.001"]):
        column = cells(text, *others)
        assert column.is_numeric
        np.testing.assert_equal(column.numbers().values[0], value)


@pytest.mark.parametrize("typo", ["3..5", "3.5.", "1_0", "10²", "4, 7", "3-4", "1,23,4", "1e999"])
def test_a_typo_names_its_cell(typo):
    with pytest.raises(InputError, match=r"t\.csv, row 3, column 'K': .* is not a number"):
        cells("1", typo, "2").numbers()


def test_a_comma_before_three_digits_needs_evidence():
    with pytest.raises(InputError, match="decimal or a thousand"):
        cells("1,234", "987").numbers()
    assert cells("1,234", "2,5", decimal=",").numbers().values[0] == 1.234
    assert cells("1,234", "987", decimal=".").numbers().values[0] == 1234
    assert cells("1.234", "987", decimal=",").numbers().values[0] == 1234


def test_spellings_of_one_level():
    assert cells("Male", "male", "MALE", "Male", "F", "NA").labels() == ["Male"] * 4 + ["F", ""]
    assert cells("1", "1.000", "0,0", ".00", "10", "1.50").labels() == ["1", "1", "0", "0", "10", "1.5"]
    assert len(set(cells("WHOⅡ", "WHO II").labels())) == 1


def test_words_that_are_gaps_among_numbers_are_answers_among_words():
    assert cells("+", "-", "none", "-").labels() == ["+", "-", "none", "-"]
    assert not cells("<50", ">=50", "<50").is_numeric


def test_levels_sort_naturally():
    assert sorted_levels(["t10", "T2", "", "t1"]) == ("t1", "T2", "t10")


@pytest.mark.parametrize(
    "text",
    [
        *("2021-03-25", "2021/3/25 14:05", "2021-03-25T14:05:00Z", "20210325", "2021年3月25日", "44280", "44280.6"),
        *("25.03.2021", "3/25/2021 2:05 PM", "25-Mar-21", "March 25th, 2021", "Thursday, 25 March 2021"),
    ],
)
def test_dates_spelt_in_other_ways(text):
    assert read_dates(cells(text, "")) == [date(2021, 3, 25), None]


def test_the_order_of_day_and_month_is_never_guessed():
    with pytest.raises(InputError, match=r"row 2.*date_order"):
        read_dates(cells("01/02/2021", "03/04/2021"))
    assert read_dates(cells("01/02/2021", "13/04/2021"))[0] == date(2021, 2, 1)
    assert read_dates(cells("01/02/2021", date_order="mdy"))[0] == date(2021, 1, 2)


@pytest.mark.parametrize("texts", [("13/01/2021", "01/13/2021"), ("2021-02-30",), ("2021",), ("soon",)])
def test_what_is_no_date_names_its_cell(texts):
    with pytest.raises(InputError, match=r"row \d.*is not a date"):
        read_dates(cells(*texts))
