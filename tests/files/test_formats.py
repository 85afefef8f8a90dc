import bz2
import csv
import gzip
import io
import lzma
import sys
import zipfile
from datetime import UTC, datetime
from decimal import Decimal

import openpyxl
import pyarrow
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pyarrow import parquet

from app.errors import InvalidInputError
from app.files import source
from app.files.delimited import Splitter

PLAIN = "user_id,item_id,rating\n007,10,4.5\nJosé,20,3\n"
ROWS = [("007", "10", 4.5), ("José", "20", 3.0)]
NOON = datetime(2024, 1, 31, 12)
NOON_MICROSECONDS = 1_706_702_400_000_000


def zipped(*contents):
    saved = io.BytesIO()
    with zipfile.ZipFile(saved, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("__MACOSX/._0.csv", "")
        for at, content in enumerate(contents):
            archive.writestr(f"data/{at}.csv", content)
    return saved.getvalue()


@pytest.mark.parametrize("separator", [",", "\t", ";", "|", " ", "::", " , ", "   "])
@pytest.mark.parametrize("end", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize("first_line", [0, 1])
def test_separators_and_line_ends_with_and_without_a_header(read, separator, end, first_line):
    lines = PLAIN.replace(",", separator).splitlines()[first_line:]
    assert read(end.join(lines)) == ROWS


@pytest.mark.parametrize(
    "content",
    [
        PLAIN.encode("utf-8-sig"),
        PLAIN.encode("utf-16"),
        PLAIN.encode("cp1252"),
        gzip.compress(PLAIN.encode()),
        bz2.compress(PLAIN.encode()),
        bz2.compress(PLAIN.encode(), 1),
        zipped(PLAIN),
        lzma.compress(PLAIN.encode()),
        f"Ratings, as of 2024\n\n{PLAIN}\n,,\n",
        f"sep=;\n{PLAIN.replace(',', ';').replace('.', ',')}",
        "# from the shop\n007 10 4,5 \n José 20 3\n",
        "007|10|4,5\nJosé|20|3,0",
        '"User-ID";"ISBN";"Book-Rating"\n"007";"10";"4.5"\n"José";"20";"3"\n',
        'STARS,note,movieId,userId\n"4,5","a, ""b""\nc",10,007\n3,,20,José\n',
        'user_id,item_id,rating\n="007",10,4.5,,\nuser_id,item_id,rating\nJosé,20,3',
        "007,10,4.5\nuser_id,item_id,rating\nJosé,20,3\n",
        '{"user":"007","item":10,"stars":4.5}\n\n{"stars":"3","item":20.0,"user":"Jos\\u00e9"}\n',
    ],
)
def test_other_spellings_of_the_same_file(read, content):
    assert read(content) == ROWS


def test_an_encoding_is_found_far_into_the_file(read, monkeypatch):
    monkeypatch.setattr(source, "PIECE_SIZE", 200)
    text = "".join(f"{n},An ordinary title\n" for n in range(100)) + "x,Les Misérables\n"
    assert read(text.encode("cp1252"), "items")[-1] == ("x", "Les Misérables")


def test_utf8_is_never_taken_for_another_encoding(read):
    assert read("8½,1,5\n") == [("8½", "1", 5.0)]


def test_other_encodings_need_their_name(read):
    content = "1,Москва слезам не верит\n".encode("cp1251")
    with pytest.raises(InvalidInputError, match="--encoding"):
        read(content, "items")
    assert read(content, "items", encoding="cp1251") == [("1", "Москва слезам не верит")]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "empty"),
        (zipped(PLAIN, PLAIN), "holds 2 files"),
        ("-- MySQL dump\n/*!40101 SET x */;\nDROP TABLE IF EXISTS `r`;\n", "SQL dump.*--csv"),
        ("+---+---+\n| a | b |\n+---+---+\n", "drawn for the screen.*--csv"),
        (" user | item | rating\n------+------+-------\n 1 | 2 | 3\n", "drawn for the screen"),
        (PLAIN.encode("utf-16-le"), "byte-order mark"),
        (gzip.compress(PLAIN.encode())[:-12], "cut short"),
        (b"BZh91AY&SY" + bytes(range(99)), "damaged"),
        (b"PK\x03\x04 and no more", "damaged"),
        (b"\xd0\xcf\x11\xe0 and no more", "no readable spreadsheet"),
        (b"PAR1\x15 and no more", "Parquet file cannot be read"),
        (PLAIN.encode() + b"Zo\xeb,1,1\n", "line 4: the line is not utf-8"),
        ("1,2,3\n" + "x" * 2_000_000, "Line 2 is over a million"),
        ('[{"user_id": 1, "item_id": 2, "rating": 3}]', "one object a line"),
        ('{"user_id":1,"item_id":2,"rating":3}\n{"user_id":', "line 2: .* not a JSON object"),
        ('1,2,3\n"4,5,1\n6,7,2\n', "1 row is bad:\n  line 2: a quotation mark is never closed"),
        ("1,2,3\n" * 40 + "1,2\n", "line 41: rating is empty"),
        (PLAIN + "1,2,4,5\n", "line 4: expected 3 cells, found 4"),
        ('user,item,rating\n"a\nb",1,1\n\n1,2,x\n', "line 5: rating 'x' is not a number"),
    ],
    ids=lambda value: repr(value)[:30],
)
def test_damage_is_named(read, content, message):
    with pytest.raises(InvalidInputError, match=message):
        read(content)


def test_quotes_inside_titles(read):
    content = '1::"Great" Cats::A\n2::12" single::B\n3::"Say \\"hi\\""::C\n'
    assert [row[1] for row in read(content, "items")] == ['"Great" Cats', '12" single', 'Say "hi"']


@given(
    rows=st.lists(
        st.lists(st.text('ab,;"\n\r\\é', max_size=5), min_size=2, max_size=4), max_size=6
    ),
    separator=st.sampled_from(",;\t"),
    quoting=st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
)
def test_splitting_undoes_the_csv_module(rows, separator, quoting):
    text = io.StringIO(newline="")
    csv.writer(text, delimiter=separator, quoting=quoting).writerows(rows)
    for pieces in ([text.getvalue()], text.getvalue().splitlines(keepends=True)):
        blocks = Splitter(iter(filter(None, pieces)), separator, "utf-8").blocks(3)
        assert [block.row(at).cells for block in blocks for at in range(len(block.lines))] == rows


def workbook(**sheets):
    book, saved = openpyxl.Workbook(), io.BytesIO()
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    book.save(saved)
    return saved.getvalue()


def test_a_workbook_with_notes_a_title_numeric_ids_and_dates(read):
    data = [
        [],
        ["Our ratings"],
        [None, "User", "Item", "Stars", "Date"],
        [None, "007", 10, 4, NOON],
    ]
    content = workbook(About=[["Read me"]], Data=data)
    assert read(content) == [("007", "10", 4.0, NOON_MICROSECONDS)]
    with pytest.raises(InvalidInputError, match="line 5: rating"):
        read(workbook(Data=[*data, [None, 1, 2, "good"]]))


def test_two_sheets_that_fit_need_a_choice(read):
    content = workbook(May=[[1, 2, 3]], June=[[4, 5, 1]])
    with pytest.raises(InvalidInputError, match=r"May, June.*--sheet"):
        read(content)
    assert read(content, sheet="June") == [("4", "5", 1.0)]


def as_parquet(**columns):
    saved = io.BytesIO()
    parquet.write_table(pyarrow.table(columns), saved)
    return saved.getvalue()


def test_parquet_keeps_long_ids_short_floats_zones_and_lists(read):
    content = as_parquet(
        userId=[2**60 + 1],
        movieId=[10.0],
        rating=pyarrow.array([4.1], pyarrow.float32()),
        timestamp=pyarrow.array([NOON.replace(tzinfo=UTC)], pyarrow.timestamp("ns", "+02:00")),
    )
    assert read(content) == [(str(2**60 + 1), "10", 4.1, NOON_MICROSECONDS)]
    assert read(as_parquet(id=[1], genres=[["A", "B 😀"]]), "items") == [("1", "A|B 😀")]


def test_parquet_decimals_are_ids_like_other_whole_numbers(read):
    ids = pyarrow.array([Decimal(10**20), Decimal(0)], pyarrow.decimal128(38, 10))
    content = as_parquet(user=ids, item=ids, rating=[Decimal("4.50"), Decimal("3.00")])
    assert read(content) == [("0", "0", 3.0), (str(10**20), str(10**20), 4.5)]


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux caps a process's memory")
def test_a_far_cell_in_a_small_workbook_is_refused(read):
    book, saved = openpyxl.Workbook(), io.BytesIO()
    book.active["A1"] = book.active["CQ1048576"] = 1
    book.save(saved)
    with pytest.raises(InvalidInputError, match="far from the others"):
        read(saved.getvalue())


@pytest.mark.parametrize("stray", range(3))
@pytest.mark.parametrize("encodings", [("utf-8", "cp1252"), ("cp1252", "utf-8")])
def test_a_line_in_another_encoding_is_a_bad_row(read, stray, encodings):
    lines = [f"{n},Café Noël\n".encode(encodings[n == stray]) for n in range(3)]
    with pytest.raises(InvalidInputError, match=f"1 row is bad:\n  line {stray + 1}:") as caught:
        read(b"".join(lines), "items")
    assert "--encoding" not in str(caught.value)


def test_stray_quotes_do_not_merge_rows(read):
    content = 'id\ttitle\tgenre\na\t"Ebb\tX\nb\tFlow\tX\nc\tSingle 7"\tY\nd\t"Two\nlines"\tY\n'
    assert [row[1] for row in read(content, "items")] == ['"Ebb', "Flow", 'Single 7"', "Two\nlines"]
    with pytest.raises(InvalidInputError, match="line 1: a quotation mark is never closed"):
        read('1,"Ebb,X\n2,Single 7",Y\n', "items")
    assert len(read('1,"Ebb, flow\nand tide, too",Y\n', "items")) == 1


def test_lines_are_counted_across_tidy_and_untidy_pieces(read, monkeypatch):
    monkeypatch.setattr(source, "PIECE_SIZE", 40)
    tidy = "".join(f'"u",{n},3\r\n' for n in range(20))
    with pytest.raises(InvalidInputError, match="1 row is bad:\n  line 44: rating"):
        read(f'{tidy}\n"a\nb", 1, 2\n{tidy}u,x,y\n{tidy}')
