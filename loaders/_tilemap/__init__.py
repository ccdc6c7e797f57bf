"""What the map editors share. A reader makes a `TileMap`, and `build_level` gives it meaning."""
