"""Side-scroller levels in Centitick's own XML dialect. See docs/side-scroller.md."""

from pathlib import Path

from loaders.scroller._checks import Rectangle
from loaders.scroller._document import ScrollerDocument
from loaders.scroller._parts import (
    Asset,
    AudioData,
    CameraStop,
    Character,
    Checkpoint,
    CinematicData,
    ContentData,
    Dialogue,
    DialogueData,
    Enemy,
    LevelData,
    Obstacle,
    Picture,
    PlayerData,
    Receivers,
    Section,
    Slide,
)

SCHEMA = Path(__file__).with_name("level.xsd")
"""The path of the dialect's XSD, for editors."""

__all__ = [
    "SCHEMA",
    "Asset",
    "AudioData",
    "CameraStop",
    "Character",
    "Checkpoint",
    "CinematicData",
    "ContentData",
    "Dialogue",
    "DialogueData",
    "Enemy",
    "LevelData",
    "Obstacle",
    "Picture",
    "PlayerData",
    "Receivers",
    "Rectangle",
    "ScrollerDocument",
    "Section",
    "Slide",
]
