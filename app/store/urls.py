"""The database's URL, taken in the forms that hosts hand out."""

import re
from pathlib import Path
from urllib.parse import unquote

from sqlalchemy import URL, exc, make_url
lazy from psycopg.pq import Conninfo

from app.errors import InvalidInputError
from app.settings import Settings

_SETTING = "TASTEMAKER_DATABASE_URL"
_ADVICE = f"{_SETTING} must be postgresql://USER:PASSWORD@HOST/NAME or sqlite:///FILE"
_HOST_LIST = re.compile(r"([\w+]+://(?:[^@]*@)?)([^@/?]*,[^@/?]*)([/?][^@]*)?")
_HOST = re.compile(r"\[?(.*?)]?(?::(\d+))?")

_POSTGRES_DEFAULTS = {
    "connect_timeout": "3",
    # A server that has vanished is noticed in ten seconds, whether we are sending or waiting.
    "keepalives_idle": "4",
    "keepalives_interval": "2",
    "keepalives_count": "3",
    "tcp_user_timeout": "10000",
}
# These tune other drivers, and libpq would refuse them.
_FOREIGN_OPTIONS = (
    "connection_limit",
    "pgbouncer",
    "pool_timeout",
    "prepare_threshold",
    "statement_cache_size",
    "supa",
)


def database_url(settings: Settings) -> URL:
    if settings.database_url is None:
        settings.data_dir.mkdir(mode=0o700, parents=True, exist_ok=True)
        return URL.create("sqlite", database=str(settings.data_dir.resolve() / "tastemaker.db"))
    try:
        url = _parse(settings.database_url.get_secret_value())
    except exc.ArgumentError, ValueError:
        raise InvalidInputError(_ADVICE) from None  # the library's message may hold the password
    if url.get_backend_name() in ("postgres", "postgresql"):
        return _for_libpq(url)
    if url.drivername == "sqlite" and url.database not in (None, "", ":memory:"):
        return url.set(database=str(Path(url.database).resolve()))
    raise InvalidInputError(_ADVICE)


def _parse(text: str) -> URL:
    """SQLAlchemy takes several hosts only in the query."""
    if (listed := _HOST_LIST.fullmatch(text)) is None:
        return make_url(text)
    start, hosts, end = listed.groups("")
    found = [match.groups("5432") for match in map(_HOST.fullmatch, hosts.split(",")) if match]
    names, ports = map(",".join, zip(*found, strict=True))
    return make_url(start + end).update_query_dict({"host": unquote(names), "port": ports})


def _for_libpq(url: URL) -> URL:
    if "@" in (url.host or ""):  # the rest of a password, which an error would then print
        raise InvalidInputError(f"{_ADVICE}, with an @ in the password written as %40")
    options = {**_POSTGRES_DEFAULTS, **url.difference_update_query(_FOREIGN_OPTIONS).query}
    options["client_encoding"] = "utf8"  # else a SQL_ASCII database answers in bytes
    hosts = url.normalized_query.get("host", ())
    if len(hosts) > 1 or "," in "".join(hosts):
        options.setdefault("target_session_attrs", "primary")
    if options.pop("ssl", None) in ("true", "require"):
        options.setdefault("sslmode", "require")
    if options.get("sslmode") == "no-verify":
        options["sslmode"] = "require"
    if (schema := options.pop("schema", "public")) != "public":
        options["options"] = f"{options.get('options', '')} -csearch_path={schema}".strip()
    known = {option.keyword.decode() for option in Conninfo.get_defaults()}
    if unknown := sorted(options.keys() - known):
        raise InvalidInputError(f"{_SETTING}: Postgres has no option named {', '.join(unknown)}.")
    return url.set(
        drivername="postgresql+psycopg", host=url.host and unquote(url.host), query=options
    )
