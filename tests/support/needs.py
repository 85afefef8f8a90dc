import os

import pytest


def require(found, what):
    """Skip loudly on a machine that lacks a program, but never in CI."""
    if not found:
        if os.environ.get("CI"):
            pytest.fail(f"{what} is required in CI")
        pytest.skip(f"NOT TESTED: {what} is not installed")
    return found
