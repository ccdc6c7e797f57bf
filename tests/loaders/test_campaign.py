import os

import pytest

import loaders
from loaders import Campaign

LEVELS = ["harbour", "wall", "cellar"]


@pytest.fixture
def saved(tmp_path):
    return tmp_path / "saved game.txt"


def test_a_campaign_resumes_at_each_level_and_at_its_end(saved):
    campaign = Campaign(LEVELS, saved)
    assert not saved.exists()
    campaign.save()
    for number, game in enumerate(["scroller", "breakout", "layered"], 1):
        assert saved.read_bytes() == b"%d\n" % number
        campaign = Campaign(LEVELS, saved).resume()
        assert (campaign.number, campaign.finished) == (number, False)
        assert loaders.load(campaign.level).game == game
        campaign.advance()
    assert Campaign(LEVELS, saved).resume().finished
    assert Campaign([*LEVELS, "pinball"], saved).resume().level == "pinball"
    with pytest.raises(IndexError, match="finished"):
        campaign.advance()
    with pytest.raises(IndexError, match="finished"):
        _ = campaign.level


@pytest.mark.parametrize("data", [b"2", b"2\r\n", b"\xef\xbb\xbf2\n", b"\n 02\t\n\n"])
def test_a_saved_game_may_be_typed_by_hand(saved, data):
    saved.write_bytes(data)
    assert Campaign(LEVELS, saved).resume().level == "wall"


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b"", "damaged: it is empty"),
        (b"two", "damaged: it holds 'two', not a level's number"),
        (b"2\n3\n", "damaged"),
        (b"-1", "damaged"),
        (b"2.0", "damaged"),
        (b"\0\0", "damaged"),
        ("2".encode("utf-16"), "damaged: byte 0xFF is not UTF-8"),
        (b"2" + b" " * 2000 + b"2", "damaged: it is too long"),
        (b"0", "at level 0, which this campaign lacks"),
        (b"5", "at level 5, which this campaign lacks"),
    ],
    ids=lambda value: ascii(value[:12]),
)
def test_a_damaged_saved_game_is_named_and_left_alone(saved, refusal, data, cause):
    saved.write_bytes(data)
    campaign = Campaign(LEVELS, saved)
    error = refusal(campaign.resume)
    assert cause in error.message
    assert "from 1 to 3" in error.remedy
    assert (error.file, campaign.number, saved.read_bytes()) == (str(saved), 1, data)


def test_a_missing_saved_game_is_named(saved, refusal):
    error = refusal(Campaign(LEVELS, saved).resume)
    assert (error.file, error.message) == (str(saved), "there is no saved game")
    assert "regular file" in refusal(Campaign(LEVELS, saved.parent).resume).message


def test_a_failed_save_keeps_the_earlier_one(saved, monkeypatch, refusal):
    def fail(descriptor):
        raise OSError(28, "No space left on device")

    campaign = Campaign(LEVELS, saved)
    campaign.advance()
    monkeypatch.setattr(os, "fsync", fail)
    assert "No space left" in refusal(campaign.advance).message
    assert (campaign.number, saved.read_bytes()) == (2, b"2\n")
    assert list(saved.parent.iterdir()) == [saved]


def test_a_campaign_needs_a_list_of_levels(saved):
    with pytest.raises(ValueError, match="at least one"):
        Campaign([], saved)
    with pytest.raises(TypeError, match="list of paths"):
        Campaign("harbour", saved)
