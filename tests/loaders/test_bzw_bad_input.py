import os
import random

import pytest

import loaders
from loaders.bzw import WorldDocument
from loaders.level_json import LevelDocument
from tests.loaders.bzw_samples import compiled, objects, world

TRIANGLE = "mesh; vertex 0 0 0; vertex 4 0 0; vertex 0 0 4; face"
ZOO = """
    transform; name t; spin 30 1 1 0; shear .1 0 0; end;
    options; -set _boxHeight _tankHeight*2^2; -set _shotSpeed 90; -worldsize 300; end;
    define d; teleporter; border 2; end; base; color 1; end; pyramid; flipz; x+ passable; end;
    sphere; radius 5; pos 0 0 1; divisions 2; end; enddef; group d; xform t; size 1 2 3; end;
    meshpyr; angle 200; end; meshbox; ratio .5; end; cone; scale 1 2 3; end;
    tetra; vertex 0 0 0; vertex 9 0 0; vertex 0 9 0; vertex 0 0 9; end;
    link; from *:f; to 1; end; plugin; key 1; end
"""
WORDS = [
    *("0", "-1", "1e38", "-3e38", "1e-38", "1e-320", "1e99", "9" * 30, "nan", "360", "1,5", "\n"),
    *("end", "\nend\n", "\nface\n", "\ndrawInfo\n", "\nenddef\n", "\ndefine d\n", "\ninclude "),
    *("\nscale 1e38 0 1e-38\n", "\nspin 90 1 0 0\n", "\nsize 0 0 0\n", "\nname\n", "\ngroup d\n"),
    *("", "#", '"', "*", "[", "(", "\r", "\0", "\udcff", "\u0663", "\u2028", "\u0130", "../"),
]


@pytest.mark.parametrize(
    ("source", "line", "cause"),
    [
        ("box; end; end", 3, "closes nothing"),
        ("# a; box; size 1 1 1", 2, "has no 'end'"),
        ("define a; box; end", 1, "no 'enddef'"),
        ("world; end; world; end", 3, "second 'world'"),
        ("arc; pos 1 2; end", 2, "needs 3 numbers, but finds 'end'"),
        ("arc; size 1,5 2 3; end", 2, "finds ',5'"),
        ("arc; divisions many; end", 2, "needs a number"),
        ("mesh; vertex 1e99 0 0; end", 2, "finds '1e99'"),
        ("mesh; drawInfo; lod; end", 2, "'drawInfo' has no 'end'"),
        ("box; end; group", 3, "needs a word"),
        (f"box; name {'a' * 1001}; end", 2, "longer than 1,000"),
        ("# a; world; size .01; end", 2, "size 0.01"),
        ("world; size 1e6; end", 1, "option 'scale'"),
        ("options; -ms; end", 2, "lacks a value"),
        ("include; box; end", 1, "needs a word"),
        ("box; scale 1e38 1 1; scale 1e38 1 1; end", 1, "multiply"),
        ("define a; arc; size 1e38 1 1; end; enddef; group a; size 1e38 1 1; end", 2, "multiply"),
    ],
)
def test_errors_name_their_line_and_a_remedy(refusal, source, line, cause):
    error = refusal(compiled, source)
    assert (error.line, bool(error.remedy)) == (line, True)
    assert cause in str(error)


@pytest.mark.parametrize(
    ("data", "cause"),
    [(b"", "empty"), (b"box\rend\r", "CR alone"), ("box\nend\n".encode("utf-16"), "UTF-16")],
)
def test_files_that_are_not_bzw_text(tmp_path, refusal, data, cause):
    (tmp_path / "a.bzw").write_bytes(data)
    assert cause in refusal(loaders.load, tmp_path / "a.bzw").message


@pytest.mark.parametrize(
    ("source", "line", "cause"),
    [
        ("box; glow 1; end", 2, "no key 'glow'"),
        ("box; top glow; end", 2, "no key 'glow'"),
        ("base; Color 1; end", 2, "lower case"),
        ("base; color 7; end", 2, "1 to 4"),
        ("box; size 1 2; end", 2, "needs 3 numbers"),
        ("arc; rot 22,5; end", 2, "decimal point"),
        ("arc; name; tower; end", 2, "takes 'tower'"),
        ("stray; box; end", 1, "not a header"),
        ("plugin; a 1; b 2; end", 1, "unknown block 'plugin'"),
        ("box; cone; end", 1, "dropped"),
        ("box; include a; end", 2, "inside a block"),
        ("define a; define b; enddef", 2, "inside another"),
        ("enddef", 1, "without a 'define'"),
        ("box; matref late; end; material; name late; end", 2, "no material 'late'"),
        ("box; xform 0; end", 2, "no transform '0'"),
        ("arc; ratio 0; end", 1, "no solid"),
        ("tetra; vertex 0 0 0; end", 1, "dropped"),
        (f"{TRIANGLE}; vertices 0 1 2; end", 5, "no 'endface'"),
        (f"{TRIANGLE}; vertices 0 1 -1; endface; end", 5, "not among"),
        (f"{TRIANGLE}; vertices 0 1; endface; end", 5, "fewer than three"),
        (f"{TRIANGLE}; vertices 0 1 2; normals 0; endface; end", 5, "but 1 normals"),
        ("options; -worldsiz 5; end", 2, "unknown option"),
        ("options; -ms 50; end", 2, "reads -ms '50' as 20"),
        ("options; -srvmsg; +r; end", 2, "it is a value of -srvmsg"),
        ("options; -a 5; end", 2, "lacks a value"),
        ("options; -set _tankSpeed 1+2*3; end", 2, "evaluates '1+2*3' to 9"),
        ("options; -set _tankSpeed 2,5; end", 2, "evaluates '2,5' to 5"),
        ("# a; world; size -5; end", 3, "ignored"),
        ("teleporter; size 0 0 0; end", 1, "dropped"),
        ("define; box; end", 1, "without a name"),
        ("group; end", 1, "no define"),
        ("world; end; box; world; end", 4, "second 'world'"),
        ("options; end; options; +r; end", 3, "only the first"),
        ("options; -set _tankSpeed 2*_tankSpeed; end", 2, "ignored"),
        ("options; -set _shotSpeed 0; end", 2, "ignored"),
        ("options; -set _shotRange 9^9^9; end", 2, "ignored"),
        ("options; -set _shotRange 1/0; end", 2, "ignored"),
        ("weapon; delay 0; end", 2, "at least 0.1"),
        ("weapon; trigger never; end", 2, "keeps its timer"),
        ("teleporter; horizontal; end", 2, "upright"),
        ("teleporter; end; link; from 0; end", 3, "no 'to'"),
    ],
)
def test_warnings_name_their_line(source, line, cause):
    (warning,) = compiled(source).warnings
    assert warning.location.line == line
    assert cause in warning.message


def test_warnings_are_capped():
    warnings = compiled("stray; " * 5000).warnings
    assert len(warnings) == 1001
    assert "not shown" in warnings[-1].message


@pytest.mark.parametrize(
    "options",
    [{"scale": 0}, {"scale": "2"}, {"scale": True}, {"height": float("nan")}, {"allow": "\0"}],
)
def test_bad_options(refusal, options):
    assert repr(*options) in refusal(loaders.load, "arena", **options).message


@pytest.fixture
def write(tmp_path):
    def call(name, source):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(world(source))
        return path

    return call


def test_includes_are_read_in_place_from_the_maps_folder(write):
    write("parts/outer.bzw", "include parts\\inner.bzw; options; +r; end")
    inner = write("parts/inner.bzw", "box; size 1 1 2; glow; end")
    main = write("a.bzw", "define d; include parts/outer.bzw; enddef; group d; end; group d; end")
    level = loaders.load(main)
    assert [box.location.file for box in objects(level)] == [str(inner.resolve())] * 2
    assert [warning.location.line for warning in level.warnings] == [3, 2]
    assert not level.metadata["ricochet"]
    assert [entry.header for entry in loaders.read(main).entries] == ["group", "group"]


@pytest.mark.parametrize(
    ("name", "cause"),
    [
        ("a.bzw", "cycle: a.bzw -> a.bzw"),
        ("gone.bzw", "No such file"),
        (".", "regular file"),
        ("a\0", "cannot include"),
        ("https://maps.invalid/a.bzw", "URL"),
        ("../outside.bzw", "outside the map's folder"),
        ("../maps2/b.bzw", "outside the map's folder"),
    ],
)
def test_includes_that_are_refused(write, refusal, name, cause):
    write("outside.bzw", "box; end")
    write("maps2/b.bzw", "box; end")
    main = write("maps/a.bzw", f"box; end; include {name}")
    error = refusal(loaders.load, main)
    assert (error.file, error.line) == (str(main), 3)
    assert cause in error.message


@pytest.mark.skipif(os.name != "posix", reason="needs links")
def test_only_an_allowed_folder_opens_the_way_out(write, refusal):
    part = write("library/part.bzw", "box; end")
    for name in ("link.bzw", "../library/part.bzw", part):
        main = write("maps/a.bzw", f"include {name}")
        if name == "link.bzw":
            main.with_name(name).symlink_to(part)
        assert "'allow'" in refusal(loaders.load, main).remedy
        assert loaders.load(main, allow=part.parent).kinds()["box"] == 1
    assert loaders.load(write("maps/a.bzw", "include part.bzw"), allow=part.parent).kinds()["box"]


def test_include_cycles_bombs_and_errors(write, refusal):
    main = write("a.bzw", "include 0")
    for number in range(20):
        write(str(number), f"include {number + 1}; include {number + 1}")
    write("20", "box; end")
    assert "too many includes" in refusal(loaders.load, main).message
    write("1", "include 0")
    assert "cycle: a.bzw -> 0 -> 1 -> 0" in refusal(loaders.load, main).message
    broken = write("1", "box; end; end")
    assert str(refusal(loaders.load, main)).startswith(f"{broken.resolve()}:3:1")
    os.truncate(broken, 65 << 20)
    assert "larger than 64 MiB" in refusal(loaders.load, main).message


def test_a_damaged_world_gives_a_storable_level_or_a_level_error(tmp_path):
    generator, errors = random.Random(1), []
    rounds = int(os.environ.get("CENTITICK_FUZZ_ROUNDS", "400"))
    clean = (world(ZOO) + loaders.read("arena").to_text()).replace("\n", " \n ").split(" ")
    clean = [word for word in clean if word]
    for _ in range(rounds):
        words = list(clean)
        for _ in range(generator.randint(1, 4)):
            start = generator.randrange(len(words))
            words[start : start + generator.randint(0, 1)] = [generator.choice(WORDS)]
        text = " ".join(words)
        try:
            document = WorldDocument(text, tmp_path / "a.bzw")
            level = document.to_level(height=generator.choice([0, 1.57]))
        except loaders.LevelError as error:
            errors.append(error)
        else:
            assert LevelDocument.from_level(level).to_level() == level
            document.remove(document.add("box\nend"))
            assert document.to_text().rstrip() == text.rstrip()
    assert rounds / 10 < len(errors) < rounds * 9 / 10
    assert all(min(error.line, error.column) > 0 for error in errors)
