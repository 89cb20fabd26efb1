"""Programs that some tests need and a user's machine may lack."""

import os
import shutil

import pytest


def require(program, hint):
    """The program's path. Without it the test skips with the install hint, or fails in CI."""
    if path := shutil.which(program) or shutil.which(program, path="/usr/sbin:/usr/local/sbin"):
        return path
    message = f"{program} is not installed: {hint}"
    if os.environ.get("CI"):
        pytest.fail(message, pytrace=False)
    pytest.skip(message)
