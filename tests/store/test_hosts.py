"""Databases as hosts set them up."""

import ctypes
import shutil
import socket
import sqlite3
import struct
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress

import psycopg
import pytest

from app.errors import ConflictError, InvalidInputError, UnavailableError
from app.records import RATINGS
from app.settings import Settings
from app.store.lookups import read_history
from app.store.schema import open_database
from app.store.state import read_state
from app.store.writes import Upsert, commit_writes
from tests.support.needs import require
from tests.support.postgres import execute, free_port, set_default
from tests.support.service import Site, eventually

SO_ATTACH_FILTER = 26


def opened(url):
    return closing(open_database(Settings(_env_file=None, database_url=url)))


def rate(database, item_id):
    commit_writes(database, [Upsert(RATINGS, [{"user_id": "u", "item_id": item_id, "rating": 3}])])


def rated(database):
    with database.reading() as connection:
        return {item_id for _, _, item_id, _ in read_history(connection, "u")}


def assert_takes_concurrent_writes(url):
    item_ids = set(map(str, range(100)))
    with opened(url) as database, ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda item_id: rate(database, item_id), item_ids))
        assert rated(database) == item_ids


def test_the_server_s_default_isolation_level_does_not_matter(postgres):
    url = postgres.new_database()
    set_default(url, "default_transaction_isolation = 'repeatable read'")
    assert_takes_concurrent_writes(url)


def test_behind_pgbouncer_in_transaction_mode(postgres):
    program = require(shutil.which("pgbouncer") or shutil.which("/usr/sbin/pgbouncer"), "PgBouncer")
    port, config = free_port(), postgres.folder / "pgbouncer.ini"
    config.write_text(
        f"[databases]\n* = host=127.0.0.1 port={postgres.port} user=tester\n[pgbouncer]\n"
        f"listen_addr = 127.0.0.1\nlisten_port = {port}\nunix_socket_dir =\nauth_type = any\n"
        "pool_mode = transaction\ndefault_pool_size = 2\n"
    )
    url = postgres.new_database().replace(f":{postgres.port}/", f":{port}/")

    def listens():
        with suppress(psycopg.OperationalError), psycopg.connect(url):
            return True

    with subprocess.Popen([program, "--quiet", config], user=postgres.owner) as pooler:
        try:
            eventually(listens, seconds=30)
            assert_takes_concurrent_writes(url)
        finally:
            pooler.kill()


def test_a_read_only_moment_passes_unaided(postgres, tmp_path):
    url = postgres.new_database()
    with Site(tmp_path, database_url=url) as site:
        server = site.serve()
        eventually(lambda: "tastemaker_trainer_up 1.0" in server.admin.get("/metrics").text)
        row = {"user_id": "u", "item_id": "i", "rating": 3}
        set_default(url, "default_transaction_read_only = on")
        execute(
            url,
            "SELECT pg_terminate_backend(pid) FROM pg_stat_activity "
            "WHERE datname = current_database() AND pid <> pg_backend_pid()",
        )
        eventually(lambda: "read-only" in server.api.post("/ratings", json=row).text, seconds=30)
        assert server.api.post("/ratings", json=row).status_code == 503
        execute(url, "SET default_transaction_read_only = off", "UPDATE lease SET expires_at = 0")

        set_default(url, "default_transaction_read_only = off")
        eventually(lambda: server.api.post("/ratings", json=row).is_success, seconds=30)
        eventually(lambda: "tastemaker_trainer_up 1.0" in server.admin.get("/metrics").text, 30)
        assert "Traceback" not in server.process.log.read_text()


@pytest.mark.skipif(sys.platform != "linux", reason="needs Linux's socket filters")
def test_a_server_that_vanishes_in_mid_query_is_noticed(postgres):
    url = f"{postgres.new_database()}?keepalives_idle=1&tcp_user_timeout=1000"

    def ask_and_lose_the_server(connection):
        driver = connection.connection.dbapi_connection
        with socket.fromfd(driver.fileno(), socket.AF_INET, socket.SOCK_STREAM) as ours:
            asking = pool.submit(connection.exec_driver_sql, "SELECT pg_sleep(40)")
            eventually(lambda: watcher.execute(is_asleep).fetchone())
            drop_all = ctypes.create_string_buffer(struct.pack("HBBI", 0x06, 0, 0, 0))
            program = struct.pack("HP", 1, ctypes.addressof(drop_all))
            ours.setsockopt(socket.SOL_SOCKET, SO_ATTACH_FILTER, program)
            asking.result(timeout=30)

    is_asleep = "SELECT 1 FROM pg_stat_activity WHERE now() - query_start > '0.3s' AND query ~ '40'"
    with (
        opened(url) as database,
        ThreadPoolExecutor(1) as pool,
        psycopg.connect(url, autocommit=True) as watcher,
    ):
        with pytest.raises(UnavailableError, match="timed out"), database.reading() as connection:
            ask_and_lose_the_server(connection)
        with database.reading() as connection:
            assert read_state(connection).revision == 0


@pytest.mark.parametrize("query", ["options=-csearch_path%3Dsite2,public", "schema=site2"])
def test_a_second_site_keeps_to_its_own_schema(postgres, query):
    url = postgres.new_database()
    with opened(url) as first:
        rate(first, "first")
        with pytest.raises(ConflictError, match="first schema does not exist"):
            opened(f"{url}?{query}")
        execute(url, "CREATE SCHEMA site2")
        with opened(f"{url}?{query}") as second:
            rate(second, "second")
            assert (rated(first), rated(second)) == ({"first"}, {"second"})


def test_a_role_is_told_which_right_it_lacks(postgres, tmp_path):
    url = postgres.new_database()
    name = url.rpartition("/")[2]
    execute(
        url,
        f"CREATE ROLE {name} LOGIN",
        f"REVOKE TEMP ON DATABASE {name} FROM PUBLIC",
        "REVOKE CREATE ON SCHEMA public FROM PUBLIC",
    )
    limited = url.replace("tester", name, 1)
    with pytest.raises(UnavailableError, match=r"denied for schema public.*needs CREATE"):
        opened(limited)
    with opened(url):
        execute(url, f"GRANT ALL ON ALL TABLES IN SCHEMA public TO {name}")
    with opened(limited) as database:
        rate(database, "i")
    (tmp_path / "ratings.csv").write_text("user_id,item_id,rating\nu,j,3\n")
    refused = Site(tmp_path, database_url=limited).run(
        "import", "ratings", "ratings.csv", check=False
    )
    assert "denied to create temporary tables" in refused.stderr


def test_sql_ascii_holds_any_text_and_latin1_is_refused(postgres):
    encoded = "TEMPLATE template0 LOCALE 'C' ENCODING '{}'".format
    with opened(postgres.new_database(encoded("SQL_ASCII"))) as database:
        rate(database, "Łódź 東京")
        assert rated(database) == {"Łódź 東京"}
    with pytest.raises(ConflictError, match="encoding LATIN1"):
        opened(postgres.new_database(encoded("LATIN1")))


def test_an_old_sqlite_is_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(sqlite3, "sqlite_version_info", (3, 34, 1))
    with pytest.raises(InvalidInputError, match=r"3\.35 or later"):
        opened(f"sqlite:///{tmp_path}/site.db")
