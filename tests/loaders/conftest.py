from pathlib import Path

import pytest

import loaders

LEVELS = Path(loaders.__file__).with_name("levels")


@pytest.fixture
def refusal():
    """Call a function that must raise LevelError, and return the error."""

    def call(function, *arguments, **options):
        with pytest.raises(loaders.LevelError) as caught:
            function(*arguments, **options)
        return caught.value

    return call


@pytest.fixture(params=["wall.brd", "cellar/map.ghost", "pinball.json"])
def sample(request, tmp_path):
    """A scratch copy of a clean file, once for each format."""
    original = LEVELS / request.param
    copy = tmp_path / original.name
    copy.write_bytes(original.read_bytes())
    return copy
