from collections import Counter

import loaders


def test_the_vanilla_board_has_three_rows_of_five(corpus):
    level = loaders.load(corpus / "brd" / "vanilla.brd")
    bricks = [entity for entity in level.entities if entity.kind == "brick"]
    assert list(Counter(brick.y for brick in bricks).values()) == [5, 5, 5]
    assert Counter(brick.properties["hit_points"] for brick in bricks) == {1: 6, 3: 9}
    assert level.warnings == ()


def test_real_files_survive_both_conversions(corpus, tmp_path):
    files = [*corpus.glob("brd/*.brd"), *corpus.glob("layered/*/map.*")]
    assert files
    for file in files:
        level = loaders.convert(file, tmp_path / "level.json")
        loaders.convert(file, tmp_path / file.name)
        assert loaders.load(tmp_path / "level.json") == level, file
        assert (tmp_path / file.name).read_bytes() == file.read_bytes(), file


def test_real_maps_warn_only_of_a_missing_player(corpus):
    files = list(corpus.glob("layered/*/map.*"))
    assert files
    for file in files:
        level = loaders.load(file.parent, role=file.suffix[1:])
        assert level.kinds().get("player", 0) + len(level.warnings) == 1, file
        assert all("no player" in warning.message for warning in level.warnings), file
