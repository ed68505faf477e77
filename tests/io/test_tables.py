import csv
import gzip
from datetime import date

import numpy as np
import openpyxl
import pandas as pd
import pyreadstat
import pytest
from hypothesis import given
from hypothesis import strategies as st

from radstudy.base.errors import InputError
from radstudy.io.tables import formats as table_formats
from radstudy.io.tables import read_table, write_csv
from radstudy.io.tables.cells import folded
from radstudy.io.tables.options import TableOptions

CLEAN = "ID,Age,Sex,K\n007,54,Male,3.25\nP1,39,Female,\nP10,61,Female,1204.5\nP11,47,Male,4.125\n"
ROWS = [
    ["007", 54, "Male", 3.25],
    ["P1", 39, "Female", None],
    ["P10", 61, "Female", 1204.5],
    ["P11", 47, "Male", 4.125],
]
EXPECTED = {
    "id": ["007", "P1", "P10", "P11"],
    "age": [54, 39, 61, 47],
    "sex": ["male", "female", "female", "male"],
    "k": [3.25, np.nan, 1204.5, 4.125],
}
HEADERS = ["K+(Min.)", "a = b", "血钾", "<b>", "=1+1"]


def understood(path, **options):
    sheet = read_table(path, TableOptions(**options))
    ids, *others = (sheet.cells(column) for column in range(len(sheet.headers)))
    typed = {c.name: c.numbers().values.tolist() if c.is_numeric else list(map(folded, c.labels())) for c in others}
    return {folded(name): values for name, values in {ids.name: list(ids.texts), **typed}.items()}


def saved(tmp_path, content, name="table.csv"):
    path = tmp_path / name
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return path


def workbook(path, **sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    book.save(path)
    return path


SAVED_AGAIN = {
    "clean": CLEAN,
    "Windows line ends": CLEAN.replace("\n", "\r\n"),
    "old Mac line ends": CLEAN.replace("\n", "\r"),
    "byte-order mark": CLEAN.encode("utf-8-sig"),
    "Excel's Unicode text": CLEAN.replace(",", "\t").encode("utf-16"),
    "gzip": gzip.compress(CLEAN.encode()),
    "decimal commas": CLEAN.replace(",", ";").replace(".", ","),
    "decimal commas, grouped": CLEAN.replace(",", ";").replace(".", ",").replace("1204", "1.204"),
    "grouped thousands": CLEAN.replace("1204.5", '"1,204.5"'),
    "declared separator": "sep=|\n" + CLEAN.replace(",", "|"),
    "titles": "Table 2. All patients,,,\nExported,2024\n\n" + CLEAN,
    "units": CLEAN.replace("K\n", "K\n,years,,mmol/L\n"),
    "empty rows and columns": "\n".join(f",{line},," for line in CLEAN.splitlines()).replace("\n", "\n,,,,,,\n"),
    "footnotes": CLEAN + "Total,201,,\n* Excluded from analysis,,,\n\nNOTES\n",
    "header pasted twice": CLEAN.replace("P10", "ID,Age,Sex,K\nP10"),
    "stray spaces": CLEAN.replace(",", " ,\u00a0"),
    "letter case": CLEAN.replace("Male", "MALE", 1).replace("Female", "female.", 1).replace("Age", "AGE"),
    "ids guarded from Excel": CLEAN.replace("007", '="007"'),
    "short rows": CLEAN.replace(",\n", "\n"),
}


@pytest.mark.parametrize("way", SAVED_AGAIN)
def test_a_table_saved_in_another_way_is_the_same_table(tmp_path, way):
    np.testing.assert_equal(understood(saved(tmp_path, SAVED_AGAIN[way])), EXPECTED)


def test_a_workbook_is_known_by_its_content_and_its_cover_sheet_is_passed_over(tmp_path):
    rows = [["A title"], [], ["ID", "Age", "Sex", "K"], *ROWS]
    np.testing.assert_equal(understood(workbook(tmp_path / "t.csv", Cover=[["Export"]], Data=rows)), EXPECTED)


def test_a_sheet_is_chosen_by_name(tmp_path):
    path = workbook(tmp_path / "t.xlsx", First=[["a", "b"], [1, 2]], Second=[["ID", "Age", "Sex", "K"], *ROWS])
    np.testing.assert_equal(understood(path, sheet="second"), EXPECTED)
    with pytest.raises(InputError, match="Did you mean 'Second'"):
        understood(path, sheet="Secnd")


def test_a_stored_number_is_never_taken_for_a_thousand(tmp_path):
    path = workbook(tmp_path / "t.xlsx", Data=[["ID", "K"], ["a", 1.234], ["b", "3,5"]])
    assert understood(path)["k"] == [1.234, 3.5]


@pytest.mark.parametrize("column", [("3.250", "4.100", "3,5"), ("3,250", "4,100", "3.5")])
def test_one_slip_of_the_decimal_mark_never_makes_thousands(tmp_path, column):
    path = saved(tmp_path, "ID;K\n" + "".join(f"P{row};{text}\n" for row, text in enumerate(column)))
    with pytest.raises(InputError, match="decimal or a thousand"):
        understood(path)
    assert understood(path, decimal=column[0][1])["k"] == [3.25, 4.1, 3.5]


def test_spss_labels_make_a_category_but_not_of_a_measurement(tmp_path):
    frame = pd.DataFrame(ROWS, columns=["ID", "Age", "Sex", "K"]).assign(Sex=[1, 2, 2, 1])
    labels = {"Sex": {1: "Male", 2: "Female"}, "Age": {54: "estimated"}}
    pyreadstat.write_sav(frame, tmp_path / "t.sav", variable_value_labels=labels)
    np.testing.assert_equal(understood(tmp_path / "t.sav"), EXPECTED)


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        ("编号,性别,出院方式\n1,男性,治愈出院\n2,女性,死亡\n3,女性,治愈出院\n", "gbk"),
        ("Numéro,Hôpital,Résultat\n1,Hôtel-Dieu,décédé à l’hôpital\n2,Genève,guéri après opération\n", "cp1252"),
    ],
)
def test_legacy_encodings(tmp_path, text, encoding):
    assert understood(saved(tmp_path, text.encode(encoding))) == understood(saved(tmp_path, text, "utf8.csv"))


@pytest.mark.parametrize(
    ("start", "encoding"),
    [("ID,Centre\n1,Genève\n", "cp1252"), ("ID,性别\n1,男\n2,女\n", "gbk"), ("ID,Płeć\n1,mężczyzna\n", "cp1250")],
)
def test_a_few_accents_among_many_numbers(tmp_path, start, encoding):
    text = start + "".join(f"{row},yes {row * 3.7:.1f}\n" for row in range(3, 200))
    assert understood(saved(tmp_path, text.encode(encoding))) == understood(saved(tmp_path, text, "utf8.csv"))


def test_a_cell_merged_over_several_patients_holds_for_each(tmp_path):
    book = openpyxl.Workbook()
    rows = [["ID", "Centre", "K"], [None, None, "mmol/L"], ["a", "A", 1], ["b", None, 2], ["c", None, 3], ["d", "B", 4]]
    for number, row in enumerate(rows, 3):
        for column, value in enumerate(row, 2):
            book.active.cell(number, column, value)
    for cells in ("B3:B4", "C3:C4", "C5:C6", "A1:A9"):
        book.active.merge_cells(cells)
    book.save(tmp_path / "t.xlsx")
    assert understood(tmp_path / "t.xlsx") == {"id": [*"abcd"], "centre": ["a", "a", "", "b"], "k": [1, 2, 3, 4]}


def test_percentages_that_excel_stored_as_fractions_are_not_mixed_with_typed_ones(tmp_path):
    path = workbook(tmp_path / "t.xlsx", Data=[["ID", "Ki-67"], ["a", 0.3], ["b", "<5%"], ["c", 0.15]])
    with pytest.raises(InputError, match=r"row 3.*'<5%' is a percentage"):
        understood(path)
    assert understood(saved(tmp_path, "ID,K\na,30\nb,<5%\nc,0.5\n"))["k"] == [30, 2.5, 0.5]


def test_two_codes_in_a_cell_are_no_decimal(tmp_path):
    with pytest.raises(InputError, match="'1,2' is not a number"):
        understood(saved(tmp_path, 'ID,K,Na,Site\na,3.5,140.5,1\nb,4.1,139.5,"1,2"\nc,4.0,141.5,2\n'))


def test_one_unlabelled_value_does_not_turn_an_spss_category_into_numbers(tmp_path):
    frame = pd.DataFrame({"ID": [*"abcd"], "Sex": [1, 2, 2, 3]})
    pyreadstat.write_sav(frame, tmp_path / "t.sav", variable_value_labels={"Sex": {1: "Male", 2: "Female"}})
    assert understood(tmp_path / "t.sav")["sex"] == ["male", "female", "female", "3"]


def test_a_stated_encoding_is_obeyed(tmp_path):
    path = saved(tmp_path, "ID,Höhe\na,1\n".encode("cp850"))
    assert read_table(path, TableOptions(encoding="cp850")).headers == ("ID", "Höhe")
    with pytest.raises(InputError, match="not utf-8 text"):
        read_table(path, TableOptions(encoding="utf-8"))


def test_a_return_that_excel_left_in_a_header_does_not_end_the_row(tmp_path):
    assert read_table(saved(tmp_path, "ID,0:dead\r1:alive\na,0\nb,1\n")).headers == ("ID", "0:dead 1:alive")


def test_later_header_rows_tell_merged_columns_apart(tmp_path):
    path = saved(tmp_path, "ID,Age,Labs,\nid,years,K,Na\na,50,4,140\nb,60,3,138\n")
    assert read_table(path, TableOptions(header=[1, 2])).headers == ("ID", "Age", "Labs K", "Labs Na")


@pytest.mark.parametrize("last", ["P12,,,", "SD,33,,4.2", "\nP12,,,"])
def test_a_last_patient_with_few_values_is_no_footnote(tmp_path, last):
    assert len(read_table(saved(tmp_path, CLEAN + last))) == 5


def test_stated_missing_codes_spare_verbatim_columns(tmp_path):
    sheet = read_table(saved(tmp_path, "ID,K\n9,9.0\n10,3\n"), TableOptions(missing=[9]))
    assert (sheet.texts(0, verbatim=True), sheet.texts(1)) == (["9", "10"], ["", "3"])


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "is empty"),
        ("ID,Age\n", "no patients"),
        (CLEAN + "P12,50,Male,3,5\n", "row 6 has 5 cells under 4 headers"),
        (CLEAN.replace("P1,", '"P1,'), "row 3 has a stray quotation mark"),
        (gzip.compress(CLEAN.encode())[:-12], "cannot be read"),
        (b"PK\x03\x04 cut short", "cannot be read"),
        ("<html><table><tr><td>1</td></tr></table>", "not plain text"),
    ],
)
def test_a_broken_table_is_refused_with_the_cause(tmp_path, content, message):
    with pytest.raises(InputError, match=message):
        read_table(saved(tmp_path, content))


def test_tables_past_the_limits_are_refused(tmp_path, monkeypatch):
    book = openpyxl.load_workbook(workbook(tmp_path / "t.xlsx", Data=[["ID", "Age", "Sex", "K"], *ROWS]))
    book.active["CH1048576"].number_format = "0.00"
    book.save(tmp_path / "formatted.xlsx")
    assert len(read_table(tmp_path / "formatted.xlsx")) == 4
    book.active["CH1048576"] = 1
    book.save(tmp_path / "stray.xlsx")
    monkeypatch.setattr(table_formats, "MAX_BYTES", 100_000)
    wide = saved(tmp_path, "a," * 60_000 + "\n", "wide.csv")
    for path in (tmp_path / "stray.xlsx", saved(tmp_path, gzip.compress(b"1,2\n" * 50_000)), wide):
        with pytest.raises(InputError, match="larger than a table may be"):
            read_table(path)


@pytest.mark.parametrize("kind", ["csv", "csv.gz", "xlsx", "sav"])
def test_damage_gives_a_table_or_a_clear_error(tmp_path, kind):
    path, frame = tmp_path / f"t.{kind}", pd.DataFrame(ROWS, columns=["ID", "Age", "Sex", "K"])
    {"xlsx": frame.to_excel, "sav": lambda to: pyreadstat.write_sav(frame, to)}.get(kind, frame.to_csv)(path)
    whole, random, refused = path.read_bytes(), np.random.default_rng(1), 0
    for trial in range(60):
        damaged = bytearray(whole[: random.integers(1, len(whole))] if trial % 3 == 0 else whole)
        for at in random.integers(0, len(damaged), 3):
            damaged[at] = random.integers(256)
        path.write_bytes(damaged)
        try:
            understood(path)
        except InputError:
            refused += 1
    assert refused


def test_written_text_cannot_become_a_formula(tmp_path):
    frame = pd.DataFrame([["@SUM(A1)", "-3.5", "+", None, -2.0]], columns=HEADERS)
    write_csv(frame, tmp_path / "out.csv")
    with (tmp_path / "out.csv").open(encoding="utf-8-sig", newline="") as file:
        assert list(csv.reader(file)) == [[*HEADERS[:4], "'=1+1"], ["'@SUM(A1)", "-3.5", "+", "", "-2.0"]]


def test_odd_headers_and_dates_are_read_as_text(tmp_path):
    path = workbook(tmp_path / "t.xlsx", Data=[HEADERS[:4], [1, 2, 3, date(2021, 3, 4)]])
    sheet = read_table(path)
    assert (sheet.headers, sheet.texts(3)) == (tuple(HEADERS[:4]), ["2021-03-04"])


@given(st.lists(st.floats(allow_infinity=False), min_size=1, max_size=8))
def test_floats_come_back_exactly(tmp_path_factory, values):
    path = tmp_path_factory.getbasetemp() / "floats.csv"
    write_csv(pd.DataFrame({"id": range(len(values)), "x": values}), path)
    np.testing.assert_array_equal(read_table(path).cells(1).numbers().values, values)
