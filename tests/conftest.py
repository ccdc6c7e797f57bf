import os
from pathlib import Path

import pytest
from hypothesis import settings

# The same examples on every run and machine. No deadline: an example may be the one that compiles.
settings.register_profile("repeatable", derandomize=True, deadline=None, database=None)
settings.load_profile("repeatable")


@pytest.fixture(scope="session")
def corpus():
    """The folder of real level files, with one subfolder a format."""
    folder = os.environ.get("CENTITICK_CORPUS")
    if not folder:
        pytest.skip("set CENTITICK_CORPUS to a folder of real level files")
    return Path(folder)
