import multiprocessing
import os
import signal
import subprocess
import sys
from pathlib import Path

import pytest
from hypothesis import settings

# The same examples on every run and machine. No deadline: an example may be the one that compiles.
settings.register_profile("repeatable", derandomize=True, deadline=None, database=None)
settings.load_profile("repeatable")


def pytest_configure():
    # A shell has its background jobs ignore Ctrl-C, and some tests must hear it.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    # Platforms and Pythons differ in how they start a process: fork, spawn or forkserver.
    if method := os.environ.get("CENTITICK_TEST_START_METHOD"):
        multiprocessing.set_start_method(method, force=True)


LOAD_THE_CORE = """
from ecs._compile.programs import entry_points
for entry in entry_points:
    entry.load()
"""


@pytest.hookimpl(optionalhook=True)
def pytest_xdist_setupnodes(config):
    """Fill the cache once, or each worker would compile it all. The command starts on the games."""
    commands = ["-m", "ecs.cli", "compile"], ["-c", LOAD_THE_CORE]
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL, "cwd": config.rootpath}
    # If one fails, the tests will show why.
    for process in [subprocess.Popen([sys.executable, *each], **quiet) for each in commands]:
        process.wait()


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    # A test of the corpus goes through hundreds of files. This must run before `-m` selects.
    for item in items:
        if "corpus" in item.fixturenames:
            item.add_marker(pytest.mark.slow)


@pytest.fixture(scope="session")
def corpus():
    """The folder of real level files, with one subfolder a format."""
    folder = os.environ.get("CENTITICK_CORPUS")
    if not folder:
        pytest.skip("set CENTITICK_CORPUS to a folder of real level files")
    return Path(folder)
