"""Workbooks, parquet, encodings and DataFrames."""

import numpy as np
import openpyxl
import pandas as pd
import pytest
from openpyxl.utils.datetime import MAC_EPOCH

from armabench import InputError
from tests.data.reading import by_name, next_date, read_file, read_frame

MONTHS = pd.date_range("2020-01-01", periods=4, freq="MS")
Y = [1.234, 2.0, 1e-9, 4.0]
FRAME = pd.DataFrame({"when": MONTHS, "y": Y})


def workbook(*rows):
    book = openpyxl.Workbook()
    for row in rows:
        book.active.append(row)
    return book


@pytest.fixture
def read_book(tmp_path):
    def read_book(book, **keys):
        book.save(tmp_path / "a.xlsx")
        return read_file(tmp_path / "a.xlsx", **keys)

    return read_book


def test_a_hidden_sheet_is_read_only_by_name(read_book):
    book = workbook(["A title"], [], ["when", "y"], *zip(MONTHS, Y, strict=True))
    hidden = book.create_sheet("old", 0)
    for row in (["year", "z"], [2000, 1], [2001, 2]):
        hidden.append(row)
    hidden.sheet_state, book.active = "hidden", 1
    assert by_name(read_book(book)) == {"y": Y}
    assert by_name(read_book(book, sheet="old")) == {"z": [1, 2]}


def test_a_formula_without_its_value_is_refused_and_not_passed_over(read_book):
    book = workbook(["date", "a", "b"], *([day, 1.5, "=B2*2"] for day in MONTHS))
    with pytest.raises(InputError, match="several columns hold values: a, b"):
        read_book(book)
    with pytest.raises(InputError, match=":2: a formula has no stored value"):
        read_book(book, value="b")
    with pytest.raises(InputError, match=":3: a formula has no stored value"):
        read_book(workbook(["date", "a"], [MONTHS[0], 1], *[["=A2+1", 2]] * 4), value="a")


def test_day_numbers_follow_the_workbook_s_epoch(read_book):
    book = workbook(["date", "y"], *([42369 + i, 1.5] for i in range(4)))
    assert next_date(read_book(book).series[0]) == "2016-01-04"
    book.epoch = MAC_EPOCH
    assert next_date(read_book(book).series[0]) == "2020-01-05"


def test_merged_cells_name_each_of_their_rows(read_book):
    rows = [[None if i else shop, MONTHS[i], Y[i]] for shop in "ab" for i in range(4)]
    book = workbook(["shop", "when", "y"], *rows)
    book.active.merge_cells("A2:A5")
    book.active.merge_cells("A6:A9")
    assert by_name(read_book(book)) == {"a": Y, "b": Y}


@pytest.mark.parametrize(
    ("frame", "following"),
    [
        (FRAME.set_index("when"), "2020-05-01"),
        (FRAME.assign(blob=b"\xff", parts=[[1]] * 4), "2020-05-01"),
        (pd.DataFrame({"y": Y}, pd.period_range("2020Q1", periods=4, freq="Q")), "2021-01-01"),
        (pd.DataFrame({"y": Y}, pd.RangeIndex(1980, 1984, name="year")), "1984-01-01"),
    ],
)
def test_parquet_keeps_the_dates_of_its_index(tmp_path, frame, following):
    frame.to_parquet(tmp_path / "a.parquet")
    loaded = read_file(tmp_path / "a.parquet")
    assert (by_name(loaded), next_date(loaded.series[0])) == ({"y": Y}, following)


def test_a_partitioned_folder_keeps_its_labels_as_written(tmp_path):
    both = pd.concat([FRAME.assign(store="007"), FRAME.assign(store="010")], ignore_index=True)
    both.to_parquet(tmp_path / "sales", partition_cols=["store"], index=False)
    assert by_name(read_file(tmp_path / "sales")) == {"007": Y, "010": Y}


@pytest.mark.parametrize(
    ("name", "encoding", "key"),
    [
        ("Größe", "utf-8-sig", None),
        ("Größe", "utf-8-sig", "utf-8-sig"),
        ("Größe", "utf-8-sig", "utf-8"),
        ("Größe", "utf-8", "utf-8-sig"),
        ("Größe", "cp1252", None),
        ("Größe", "utf-16", None),
        ("Цена", "cp1251", "cp1251"),
    ],
)
def test_encodings(read, name, encoding, key):
    content = f"{name},when\n1.5,2020-01\n2,2020-02\n".encode(encoding)
    assert by_name(read(content, encoding=key)) == {name: [1.5, 2]}


def test_a_wrong_encoding_is_refused(read):
    with pytest.raises(InputError, match="not text in utf-8; set encoding"):
        read("when,Größe\n2020-01,1\n".encode("cp1252"), encoding="utf-8")


@pytest.mark.parametrize(
    ("given", "following"),
    [
        (FRAME, "2020-05-01"),
        (FRAME.astype(str), "2020-05-01"),
        (FRAME.assign(when=MONTHS.date), "2020-05-01"),
        (FRAME.assign(when=pd.array(MONTHS.date, "date32[pyarrow]")), "2020-05-01"),
        (FRAME.convert_dtypes(dtype_backend="pyarrow"), "2020-05-01"),
        (pd.Series(Y, MONTHS.to_period()), "2020-05-01"),
        (pd.DataFrame([Y], ["only"], MONTHS), "2020-05-01"),
        (pd.Series(Y, np.arange(1980, 1984)), "1984-01-01"),
        (pd.Series(Y), "4"),
    ],
)
def test_a_frame_or_series_reads_as_a_file_does(given, following):
    (series,) = read_frame(given).series
    assert (series.values.tolist(), next_date(series)) == (Y, following)


@pytest.mark.parametrize("ids", [[7], [7, 8]])
def test_the_long_format_needs_no_keys_and_keeps_its_types(ids):
    frame = pd.concat(
        [pd.DataFrame({"unique_id": i, "ds": MONTHS, "y": Y, "price": Y[::-1]}) for i in ids]
    )
    loaded = read_frame(frame)
    assert by_name(loaded) == dict.fromkeys(map(str, ids), Y)
    assert loaded.id_table["unique_id"].tolist() == ids
    assert loaded.time_type == str(MONTHS.dtype)


def test_a_fault_in_a_frame_names_its_row():
    with pytest.raises(InputError, match='the DataFrame, row 2: "inf"'):
        read_frame(FRAME.assign(y=[1, 2, np.inf, 4]))
