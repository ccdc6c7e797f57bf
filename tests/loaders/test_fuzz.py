import random

import pytest

import loaders
from tests.marks import slow_except

FRAGMENTS = [
    *(bytes([byte]) for byte in b"\"'[]{}/\\=,:-#0139 \t\r\n\0\xff"),
    *(b"---\n", b"[/board]", b"%board", b"0x", b"null", b"1e999", b"[]", b"{}", b"9" * 30),
    *("\u201c".encode(), "\u0663".encode(), "\u2028".encode(), b"\\ud800"),
]


def damaged(data, generator):
    for _ in range(generator.randint(1, 3)):
        start, origin = generator.randrange(len(data)), generator.randrange(len(data))
        insert = generator.choice([b"", data[origin : origin + 30], generator.choice(FRAGMENTS)])
        data = data[:start] + insert + data[start + generator.choice([0, 1, 1, 8]) :]
    return data


@pytest.mark.parametrize("rounds", slow_except([100, 600], 100))
def test_a_damaged_file_gives_a_storable_level_or_a_level_error(sample, rounds):
    clean, generator = sample.read_bytes(), random.Random(1)
    errors = []
    for _ in range(rounds):
        sample.write_bytes(damaged(clean, generator))
        try:
            level = loaders.load(sample)
        except loaders.LevelError as error:
            errors.append(error)
        else:
            assert loaders.level_json.LevelDocument.from_level(level).to_level() == level
    assert 0 < len(errors) < rounds
    assert all(error.file == str(sample) and min(error.line, error.column) > 0 for error in errors)
