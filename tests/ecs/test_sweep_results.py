"""The results file: resuming, refusing, and spreadsheets."""

import csv
import dataclasses
import functools
import sys

import pytest

import ecs
import loaders
from ecs import sweep
from ecs.sweep._jobs import Job
from ecs.sweep._results import Csv

PINBALL = loaders.load("pinball")


@pytest.fixture(params=["rows.csv", "rows.jsonl"])
def path(request, tmp_path):
    return tmp_path / request.param


@pytest.fixture
def table(tmp_path):
    return tmp_path / "rows.csv"


@pytest.fixture
def played(monkeypatch):
    """The seeds that have really been run."""
    seeds, play = [], Job.play

    def noting(job, chunk, stopped):
        seeds.extend(chunk)
        return play(job, chunk, stopped)

    monkeypatch.setattr(Job, "play", noting)
    return seeds


def fill(path, seeds=range(3), levels=None, ticks=20, **options):
    return list(sweep.run(levels or {"pin": PINBALL}, seeds, ticks=ticks, output=path, **options))


def assert_refused(path, message, **options):
    before = path.read_bytes()
    with pytest.raises(sweep.SweepError, match=message):
        fill(path, range(5), **options)
    assert path.read_bytes() == before


def test_only_missing_seeds_are_run(path, played):
    first = fill(path, [1, 3, 9])
    played.clear()
    rows = fill(path, range(5))
    assert sorted(played) == [0, 2, 4]
    assert sorted(rows) == fill(None, range(5))
    played.clear()
    assert fill(path, [1, 3, 9]) == first
    assert not played


def test_a_file_cut_at_any_byte_is_completed(path):
    levels = {'é, "x";': dataclasses.replace(PINBALL, entities=())}
    rows, whole = fill(path, range(2), levels), path.read_bytes()
    for length in range(len(whole)):
        path.write_bytes(whole[:length])
        assert fill(path, range(2), levels) == rows
        assert path.read_bytes() == whole


def test_a_row_is_in_the_file_by_the_time_it_is_yielded(path):
    results = sweep.run(["wall"], range(10**9), ticks=20, output=path)
    assert next(results).digest in path.read_text()
    results.close()


@pytest.mark.skipif(sys.platform == "win32", reason="has no flock")
def test_two_sweeps_cannot_share_a_file(path):
    results = sweep.run(["wall"], range(10**9), ticks=20, output=path)
    next(results)
    assert_refused(path, "another sweep is writing")
    results.close()


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"ticks": 21}, "a limit of 20 ticks, not 21"),
        ({"ticks": 21, "levels": ["pinball"]}, "a limit of 20 ticks, not 21"),
        ({"game": "sandbox"}, "another game"),
        ({"size": (400, 400)}, "other level contents or format options"),
        ({"levels": {"wall": "fortress"}}, "other level contents"),
    ],
)
def test_rows_of_other_conditions_are_refused(path, changes, message):
    fill(path, levels=["wall"])
    assert_refused(path, message, **{"levels": ["wall"]} | changes)


def scoring(points, interval=7):
    def helper():
        return points

    return ecs.Game(systems=[ecs.every(interval)(lambda world: world.add_score(helper()))])


def drawing(limits):
    def setup(world, level, limits):
        # Seed 0 must not be what tells two of these apart.
        world.add_score(world.randint(0, limits["high"]) // 10**6)

    return ecs.Game(setup=functools.partial(setup, limits=limits))


@pytest.mark.parametrize(
    "make",
    [
        lambda n: {"game": scoring(n)},
        lambda n: {"game": scoring(1, interval=n)},
        lambda n: {"game": ecs.Game(components=lambda entity: [ecs.Period(n)])},
        lambda n: {"game": ecs.Game(start=lambda world: world.add_score(n))},
        lambda n: {"game": drawing({"high": n})},
        lambda n: {"game": ecs.Game(settings={"lives": 5}), "settings": {"lives": n}},
    ],
)
def test_an_edited_game_is_noticed(table, make):
    rows = fill(table, **make(1))
    assert fill(table, **make(1)) == rows
    assert_refused(table, "another game", **make(2))


def test_rows_of_other_rules_are_run_again_and_kept_if_they_hold(path, played, monkeypatch):
    earlier = fill(path, [0, 7])
    monkeypatch.setattr(ecs, "RULES_VERSION", ecs.RULES_VERSION + 1)
    played.clear()
    rows = fill(path)
    assert sorted(played) == [0, 1, 2, 7]
    assert rows == [earlier[0], *fill(None, [1, 2])]
    assert sweep.read(path) == [*earlier, *rows[1:]]


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"ticks": 21}, "a limit of 20 ticks, not 21"),
        ({"levels": {"pin": "wall"}}, "seed 0 of 'pin' now ends otherwise"),
        ({"game": ecs.Game(start=lambda world: 1 // 0)}, "now fails with ZeroDivisionError"),
    ],
)
def test_rows_of_other_rules_that_do_not_hold_are_refused(path, changes, message, monkeypatch):
    fill(path)
    path.write_bytes(path.read_bytes()[:-9])
    monkeypatch.setattr(ecs, "RULES_VERSION", ecs.RULES_VERSION + 1)
    assert_refused(path, message, **changes)


def test_reading_leaves_out_a_cut_line_and_names_any_other_fault(path):
    with pytest.raises(sweep.SweepError, match="cannot read the file"):
        sweep.read(path)
    rows = fill(path)
    assert sweep.read(path) == rows
    path.write_bytes(path.read_bytes()[:-9])
    assert sweep.read(path) == rows[:-1]
    path.write_text("notes\n")
    with pytest.raises(sweep.SweepError, match=f"{path.name}:1: "):
        sweep.read(path)


def test_rows_of_other_levels_stay_and_are_mentioned(path, caplog):
    fill(path, levels=["wall"])
    before = path.read_bytes()
    assert {row.level for row in fill(path)} == {"pin"}
    assert path.read_bytes().startswith(before)
    assert "also has rows of 'wall'" in caplog.text


@pytest.mark.parametrize(
    "content",
    [b"notes", b"a,b\n1,2\n", b"level,seed\n", b'{"level": 3}', b"[1]\n", b"\xff\xfe\x00"],
)
def test_a_file_that_is_not_a_sweeps_is_left_alone(path, content):
    path.write_bytes(content)
    assert_refused(path, f"{path.name}:1: cannot resume")


def test_damage_is_named_by_its_line(path):
    rows = fill(path)
    whole = path.read_text()
    lines = whole.splitlines()
    path.write_text(whole + "my notes")
    assert_refused(path, f":{len(lines) + 1}: ")
    path.write_text(whole + lines[-1].replace(rows[-1].digest, rows[0].digest))
    assert_refused(path, "seed 2 of 'pin' has two different rows")
    path.write_text(whole.replace(rows[-1].digest, "1.2E+31").strip())
    assert_refused(path, f":{len(lines)}: .*'1.2E.31' is not how a sweep writes 'digest'")


RISKY = ["=1+1", "+a", "-a", "@a", " =a", "007", "1e5", "3/4", "mar-1", "TRUE", "'a", "\t=a", "1.5"]
PLAIN = ["wall", "levels/1.brd", "./2.json", "/tmp/a b", "größe", 'a,"b"', "a;=b"]


def test_names_stay_text_and_are_matched_again(table, played):
    levels = dict.fromkeys([*RISKY, *PLAIN, "a\nb", "a\udcff"], PINBALL)
    rows = fill(table, [0], levels)
    with table.open(encoding="utf-8", newline="") as file:
        cells = [row["level"] for row in csv.DictReader(file)]
    assert all(cell.startswith("'") for cell in cells[: len(RISKY)])
    assert cells[len(RISKY) : -2] == PLAIN
    assert '\n"a;=b",' in table.read_text("utf-8")
    played.clear()
    assert fill(table, [0], levels) == rows
    assert not played


@pytest.mark.parametrize("digest", ["1" * 32, "1" * 29 + "e12"])
def test_what_a_spreadsheet_would_round_stays_text(digest):
    (row,) = fill(None, [10**17 + 1])
    row = row._replace(digest=digest, score=-3)
    line = Csv().line(row)
    assert f"pin,'{10**17 + 1},running,20,-3,'{digest}," in line
    assert list(Csv().rows(Csv.header + line)) == [(2, row)]


@pytest.mark.parametrize(
    "save",
    [
        lambda lines: "\ufeff" + "\r\n".join(lines),
        lambda lines: "\r".join(lines),
        lambda lines: "".join('"' + line.replace(",", '","') + '"\n' for line in lines),
        lambda lines: "\n".join([lines[0], *lines[:0:-1], ",,,,,,", "", lines[1]]),
        lambda lines: "".join(f"{line},notes\n" for line in lines),
        lambda lines: "\n".join(lines).replace("'", ""),
    ],
)
def test_a_table_saved_again_resumes(table, played, save):
    levels = {"=pin": PINBALL}
    expected = fill(None, range(5), levels)
    fill(table, range(3), levels)
    saved = save(table.read_text().splitlines()).encode()
    table.write_bytes(saved)
    played.clear()
    for _ in range(2):
        assert sorted(fill(table, range(5), levels)) == expected
    assert sorted(played) == [3, 4]
    assert table.read_bytes().startswith(saved)


@pytest.mark.parametrize(
    ("save", "message"),
    [
        (lambda text: text.replace(",", ";").encode(), "separated by ';'"),
        (lambda text: text.encode("utf-16"), "not saved as UTF-8"),
        (lambda text: f"Results\n{text}".encode(), "the first line is 'Results'"),
        (lambda text: text.replace("pin,1,", "pin,1.0,").encode(), ":3: .*'1.0'.*'seed'"),
    ],
)
def test_a_table_saved_in_another_form_names_the_cause(table, save, message):
    fill(table)
    table.write_bytes(save(table.read_text()))
    assert_refused(table, message)
