"""What release 0.1.0 stored on Python 3.11 opens whole after `tastemaker migrate`."""

import json
import shutil
import subprocess
from pathlib import Path
from typing import NamedTuple
from urllib.parse import quote

import pytest

from tests.support.service import Server, Site, eventually
from tests.upgrade.questions import CAMPS, ERASED, USERS, predictions, stored_rows

FIXTURES = Path(__file__).parent / "0.1.0"


class Upgraded(NamedTuple):
    site: Site
    server: Server
    before: dict


@pytest.fixture(scope="module", params=["sqlite", "postgres"])
def upgraded(request, tmp_path_factory):
    kept, url = FIXTURES / request.param, None
    if request.param == "postgres":
        postgres = request.getfixturevalue("postgres")
        url = postgres.new_database()
        restore = [postgres.binaries / "psql", "--set=ON_ERROR_STOP=1", "--file", kept / "dump.sql"]
        subprocess.run([*restore, url], check=True, capture_output=True)
    with Site(tmp_path_factory.mktemp("upgraded"), database_url=url) as site:
        shutil.copytree(kept, site.data_dir, ignore=shutil.ignore_patterns("*.sql", "*.json"))
        site.run("migrate")
        site.run("migrate")  # a second run must do no harm
        before = json.loads((kept / "answers.json").read_text())
        yield Upgraded(site, site.serve("--no-trainer"), before)


def assert_holds(now, before, where="answer"):
    """Today's answer may have more fields. Another processor may round another way."""
    if isinstance(before, dict):
        for name, part in before.items():
            assert_holds(now[name], part, f"{where}[{name!r}]")
    elif isinstance(before, list):
        assert len(now) == len(before), where
        for index, part in enumerate(before):
            assert_holds(now[index], part, f"{where}[{index}]")
    else:
        assert now == (pytest.approx(before, abs=2e-3) if type(before) is float else before), where


def assert_lists_are_personal(upgraded, version):
    """The two camps' items are equally popular, so a list for everyone scores a half."""
    rows, from_own_camp = upgraded.before["rows"], []
    for number, user in [*enumerate(USERS), (0, "newcomer")]:
        path = f"/users/{quote(user, safe='')}"
        answer = upgraded.server.get(f"{path}/recommendations", n=5)
        assert (answer["model_version"], answer["strategy"]) == (version, "personalized")
        listed = [item["item_id"] for item in answer["items"]]
        met = rows[f"{path}/ratings"]["ratings"] + rows[f"{path}/dismissals"]["dismissals"]
        assert len(listed) == 5
        assert not {*listed} & {"i4", "i5", "i7", *(row["item_id"] for row in met)}
        from_own_camp += [item in CAMPS[number % 2] for item in listed]
    assert sum(from_own_camp) > 0.8 * len(from_own_camp)


def test_every_row_is_there(upgraded):
    _, server, before = upgraded
    assert_holds(stored_rows(server), before["rows"])
    assert_holds(server.get("/models")["models"], before["models"])
    assert_holds(server.get("/train")["jobs"], before["jobs"])


def test_the_active_model_serves_as_it_did(upgraded):
    assert_holds(predictions(upgraded.server), upgraded.before["newest"])
    assert_lists_are_personal(upgraded, version=2)


def test_a_rollback_serves_the_older_model(upgraded):
    upgraded.server.post("/models/1/activate")
    try:
        assert_holds(predictions(upgraded.server), upgraded.before["oldest"])
        assert_lists_are_personal(upgraded, version=1)
    finally:
        upgraded.server.post("/models/2/activate")


def test_the_site_goes_on_and_a_pending_erasure_is_finished(upgraded):
    """Last, since it changes the site."""
    site, server, _ = upgraded

    def files_with_the_id():
        try:
            return [path for path in site.artifacts() if ERASED.encode() in path.read_bytes()]
        except FileNotFoundError:  # the trainer has just replaced it
            return True

    site.start_trainer(erasure_seconds=0)
    eventually(lambda: not files_with_the_id())
    server.post("/ratings", {"user_id": "later", "item_id": "i0", "rating": 0.5})
    assert server.train() == 3
    eventually(lambda: server.version() == 3)
    assert_lists_are_personal(upgraded, version=3)
