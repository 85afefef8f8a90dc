import re
import subprocess
import sys

from tests.support import community
from tests.support.needs import on_postgres_only
from tests.support.service import ADMIN_KEY

CHECKS = (
    "not_a_server_error,status_code_conformance,content_type_conformance,"
    "response_headers_conformance,response_schema_conformance,ignored_auth"
)


@on_postgres_only
def test_generated_requests_find_no_crash_and_no_mismatch(site):
    server = site.serve("--no-trainer")
    community.post_to(server)
    site.run("train")
    done = subprocess.run(
        [
            *(sys.executable, "-m", "schemathesis.cli", "run", f"{server.url}/openapi.json"),
            *("--header", f"Authorization: Bearer {ADMIN_KEY}", "--checks", CHECKS),
            *("--phases", "examples,fuzzing", "--max-examples", "8", "--seed", "1"),
        ],
        cwd=site.folder,
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stdout + done.stderr
    assert '"status":500' not in server.process.log.read_text()


def test_operation_ids_make_readable_method_names(sqlite_site):
    paths = sqlite_site.serve("--no-trainer").get("/openapi.json")["paths"]
    names = [operation["operationId"] for path in paths.values() for operation in path.values()]
    assert paths["/ratings"]["post"]["operationId"] == "add_ratings"
    assert len({*names}) == len(names)
    assert all(re.fullmatch(r"[a-z]+(_[a-z]+){0,3}", name) for name in names)
