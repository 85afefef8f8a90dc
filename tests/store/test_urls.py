import pytest

from app.errors import InvalidInputError, UnavailableError
from app.settings import Settings
from app.store.schema import open_database
from app.store.urls import database_url
from tests.support.postgres import free_port


def settings_for(url):
    return Settings(_env_file=None, database_url=url)


@pytest.mark.parametrize(
    "url",
    [
        "mysql://u:secret@h/d",
        "secret",
        "postgres://u:a@secret@h/d",
        "sqlite://",
        "postgres://u:secret@h/d?sslmod=require",
    ],
)
def test_a_bad_url_is_refused_without_showing_it(url):
    with pytest.raises(InvalidInputError, match="TASTEMAKER_DATABASE_URL") as refusal:
        database_url(settings_for(url))
    assert "secret" not in str(refusal.value)


@pytest.mark.parametrize("query", ["sslmode=require", "ssl=true", "sslmode=no-verify"])
def test_each_way_to_ask_for_tls_gets_it(query):
    assert database_url(settings_for(f"postgres://u:p@h/d?{query}")).query["sslmode"] == "require"


def test_a_list_of_hosts_is_told_from_a_comma_in_the_password():
    url = database_url(settings_for("postgres://u:a,b/c@[::1]:1,h/d"))
    assert (url.password, url.query["host"], url.query["port"]) == ("a,b/c", "::1,h", "1,5432")
    assert url.query["target_session_attrs"] == "primary"
    assert database_url(settings_for("postgres://u:a,b/c@h/d")).host == "h"


def test_urls_connect_as_hosts_hand_them_out(postgres):
    url = postgres.new_database()
    socket_folder = str(postgres.folder).replace("/", "%2F")
    for form in (
        f"{url}?pgbouncer=true&connection_limit=1&schema=public",
        url.replace("@", f"@127.0.0.1:{free_port()},"),
        url.replace("postgresql", "postgresql+asyncpg"),
        url.replace("127.0.0.1", socket_folder),
    ):
        open_database(settings_for(form)).close()
    with pytest.raises(UnavailableError, match="connect_timeout"):
        open_database(settings_for(f"{url}?connect_timeout=soon"))
