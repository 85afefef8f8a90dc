import csv
import gzip

import pytest
from hypothesis import HealthCheck, example, given
from hypothesis import settings as hypothesis_settings
from hypothesis import strategies as st
from sqlalchemy import delete, insert

from app.data.changes import Kind
from app.errors import InvalidInputError
from app.files.exporting import export_table
from app.files.lists import export_lists
from app.files.user_list import read_user_ids
from app.records import RATINGS, RECORDS
from app.records.items import attributes_text
from app.serving.engine import ListOptions
from app.serving.loader import load_engine
from app.store.tables import metadata

AWKWARD = [
    *("=1+1", "+1", "-5", "@a", "'=a", "''=a", "'Til", "'", " =a", "\ta", "\r", "a\r\nb", "a;=b"),
    *(" a ", "\xa0", "\ufeffa", '"', '="7"', r"\N", "\\", "NULL", "007", "7.0", "user_id", "# a"),
    *("[]", "{a}", "(no genres listed)", '\n{"a": 1}', "8½", "a\u2028b", "\x1a", "\x85"),
]
texts = st.sampled_from(AWKWARD) | st.text(
    st.characters(codec="utf-8", exclude_characters="\0|"), min_size=1, max_size=6
)


@hypothesis_settings(max_examples=8, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(names=st.lists(texts, unique=True, max_size=8), time=st.integers(-(2 * 10**15), 10**15))
@example(names=AWKWARD, time=1_234_567)
def test_an_export_imports_back_the_same(database, load, stored, tmp_path, names, time):
    tables = {
        "ratings": [(name, name, 1 + 1 / (3 + n), time + n) for n, name in enumerate(names)],
        "trust": [(name, name + "|", 0.1**n) for n, name in enumerate(names)],
        "events": [(name, name, name[:5], time + n % 2) for n, name in enumerate(names)],
        "blocks": [(name, name + "|") for name in names],
        "dismissals": [(name, name) for name in names],
        "items": [
            (
                *(name, name if n % 3 else None, f"{name}| b" if n % 5 else name, n % 2 == 0),
                *(name if n % 4 else None, time if n % 2 else None, time + n),
                attributes_text({"a": name, "b": [name], "c": n / 2} if n % 3 else {}),
            )
            for n, name in enumerate(names)
        ],
    }
    for kind, rows in tables.items():
        table, path = metadata.tables[kind], tmp_path / "out.csv"
        with database.writing() as connection:
            connection.execute(delete(metadata.tables["event_types"]))
            connection.execute(delete(table))
            if rows:
                connection.execute(insert(table).values(rows))
        assert export_table(database, RECORDS[kind], path) == len(rows)
        with database.writing() as connection:
            connection.execute(delete(table))
        load(path.read_bytes(), kind)
        assert stored(kind) == sorted(rows)
        with path.open(newline="", encoding="utf-8") as text:
            cells = [cell for row in csv.reader(text) for cell in row]
        assert not [cell for cell in cells if cell.lstrip().startswith(tuple("=+-@"))]


def test_a_failed_export_leaves_the_old_file(database, load, tmp_path):
    def interrupt(*_):
        raise KeyboardInterrupt

    load("a,x,3,1970-01-01T00:01:40\n")
    path = tmp_path / "out" / "ratings.csv.gz"
    path.parent.mkdir()
    path.write_text("old")
    path.chmod(0o600)
    with pytest.raises(KeyboardInterrupt):
        export_table(database, RATINGS, path, interrupt)
    assert (list(path.parent.iterdir()), path.read_text()) == ([path], "old")
    export_table(database, RATINGS, path)
    assert gzip.decompress(path.read_bytes()).endswith(b"\na,x,3.0,1970-01-01T00:01:40Z\n")
    assert path.stat().st_mode & 0o777 == 0o600


@pytest.mark.parametrize("database_url", ["sqlite"], indirect=True)
def test_lists_are_the_engines_own_for_every_user_who_is_left(database, settings, load, tmp_path):
    load("".join(f"u{n % 70},i{n * n % 23},{1 + n % 5}\n" for n in range(200)))
    load("newcomer,u1\n", "trust")
    engine = load_engine(database, settings)
    engine.community.apply([(Kind.USER_DELETED, "u2", "", None)])
    users = sorted({"newcomer", *(f"u{n}" for n in range(70))} - {"u2"})
    assert export_lists(engine, tmp_path / "lists.csv", ListOptions(n=3)) == len(users)
    with (tmp_path / "lists.csv").open() as text:
        assert [row[:4] for row in csv.reader(text)][1:] == [
            [user_id, item["item_id"], str(rank), str(item["predicted_rating"])]
            for user_id in users
            for rank, item in enumerate(engine.recommend(user_id, ListOptions(n=3))["items"], 1)
        ]


@pytest.mark.parametrize(
    "text",
    [
        "007\nZoë\n007\n",
        "\ufeffuser_id\r\n007\r\n\r\nZoë",
        'mail;Customer ID\n"a;b";007\nc;Zoë\n',
        "id,name\n007,x\nZoë,y\n",
    ],
)
def test_a_file_of_users_has_an_id_a_line_or_a_header(text, tmp_path):
    (tmp_path / "users").write_text(text, newline="")
    assert read_user_ids(tmp_path / "users") == ["007", "Zoë"]


@pytest.mark.parametrize("text", ["7\n8,9\n", "mail,user_id\nx,\n"])
def test_a_file_of_users_is_not_guessed_at(text, tmp_path):
    (tmp_path / "users").write_text(text)
    with pytest.raises(InvalidInputError, match="line 2"):
        read_user_ids(tmp_path / "users")
