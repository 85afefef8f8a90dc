import os

import pytest


def require(found, what):
    """Skip loudly on a machine that lacks a program, but never in CI."""
    if not found:
        if os.environ.get("CI"):
            pytest.fail(f"{what} is required in CI")
        pytest.skip(f"NOT TESTED: {what} is not installed")
    return found


# For slow tests of processes, whose SQL other tests run on both databases.
on_postgres_only = pytest.mark.parametrize("database_url", ["postgres"], indirect=True)
served_from_postgres = pytest.mark.parametrize("server", ["postgres"], indirect=True)
