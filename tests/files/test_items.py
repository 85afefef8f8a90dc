import csv
import json

import pytest

from app.errors import InvalidInputError


@pytest.mark.parametrize(
    ("cells", "categories"),
    [
        (["A, B", "B, C", "A"], ["A|B", "B|C", "A"]),
        (["A;B", "B"], ["A|B", "B"]),
        (["Arts, Crafts", "Home, Garden", "Toys"], ["Arts, Crafts", "Home, Garden", "Toys"]),
        (["A, B|C", "A"], ["A, B|C", "A"]),
        (['[["A", "B"], ["A", "C"]]', "[{'id': 1, 'name': 'D'}]"], ["A|B|C", "D"]),
        (["['A' 'B']", "[C, D]", '{"E, F",G}', "[REC]"], ["A|B", "C|D", "E, F|G", "[REC]"]),
    ],
)
def test_the_whole_column_shows_how_categories_are_separated(read, cells, categories):
    content = "id\tgenres\n" + "".join(f"{n}\t{cell}\n" for n, cell in enumerate(cells))
    assert [row[1] for row in read(content, "items")] == categories


def test_the_separator_of_categories_can_be_named(read):
    assert read("id,genres\n1,A > B\n", "items", category_separator=">") == [("1", "A|B")]


def test_rows_of_one_category_each_are_gathered_unless_one_corrects_another(read):
    content = "id,title,genre\n1,Ebb,A\n2,Flwo,A\n1,Ebb,B\n2,Flow,C\n1,Ebb,A\n"
    assert read(content, "items") == [("1", "Ebb", "A|B"), ("2", "Flow", "C")]


@pytest.mark.parametrize(
    ("cells", "values"),
    [
        (["1999", "4,5", "N/A"], [1999, 4.5, ()]),
        (["1,299.50", "1.299,50", "1 299", "1.299"], [1299.5, 1299.5, 1299, 1.299]),
        (["0123", "4567"], ["0123", "4567"]),
        (["8", "XL", "NA"], ["8", "XL", "NA"]),
        (["TRUE", "false"], [True, False]),
        (["a|b", "c"], [["a", "b"], ["c"]]),
    ],
)
def test_an_attribute_has_one_type_for_its_column(read, cells, values):
    content = "id;Extra\n" + "".join(f"{n};{cell}\n" for n, cell in enumerate(cells))
    assert repr([row[1] for row in read(content, "items", attributes=("extra",))]) == repr(values)


def test_json_attributes_keep_their_types(read):
    values = ["1999", 1999, True, ["a|b"]]
    content = "\n".join(json.dumps({"id": n, "extra": value}) for n, value in enumerate(values))
    assert repr([row[1] for row in read(content, "items", attributes=("extra",))]) == repr(values)


def test_attributes_without_a_header(read):
    options = {"columns": "item_id,year,title", "attributes": ("year",)}
    assert read("1,1999,Ebb\n", "items", **options) == [("1", "Ebb", 1999)]


@pytest.mark.parametrize(
    ("name", "message"),
    [("yaer", "must occur once"), ("title", "of its own"), ("$a", "start"), ("price", "thousands")],
)
def test_mistaken_attributes_are_named(read, name, message):
    with pytest.raises(InvalidInputError, match=message):
        read("id;title;price\n1;Ebb;1,299\n", "items", attributes=(name,))


def test_a_word_among_numbers_is_bad_unless_the_attribute_is_declared_text(command, file):
    path = file("id,line,timestamp\na,8,1\nb,10,2\nc,XL,3\nc,XL,\nTotal,,6\n")
    done = command("import", "items", path, "--attributes", "line")
    assert "line 4: line 'XL' is not a plain number" in done.stderr
    command("import", "items", path, "--attributes", "line:text,timestamp")
    rows = csv.DictReader(command("export", "items", "-").stdout.splitlines())
    assert [json.loads(row["attributes"]) for row in rows] == [
        {"line": "8", "timestamp": 1},
        {"line": "10", "timestamp": 2},
        {"line": "XL"},
    ]
