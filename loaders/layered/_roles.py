"""A level folder has one map for each role."""

from pathlib import Path

from loaders._errors import LevelError, Location, quoted, suggest

ROLES = ("detective", "ghost")


def role_of(path: Path, wanted: str | None) -> str:
    """Return the role that a map's name gives it, which must agree with any that is `wanted`."""
    named = path.suffix.lower().removeprefix(".")
    if wanted is None:
        return named if named in ROLES else ROLES[0]
    if wanted not in ROLES:
        message = f"unknown role {quoted(str(wanted))}"
        raise LevelError(Location(str(path)), message, suggest(str(wanted), ROLES))
    if named in ROLES and named != wanted:
        remedy = "name the other file, or give the role when reading the level's folder"
        raise LevelError(Location(str(path)), f"this map is for the {named}, not {wanted}", remedy)
    return wanted


def maps_in_folder(folder: Path) -> dict[str, Path]:
    """Return the folder's map for each role that has one."""
    files = {file.name.lower(): file for file in sorted(folder.iterdir())}
    return {role: files[f"map.{role}"] for role in ROLES if f"map.{role}" in files}


def map_in_folder(folder: Path, wanted: str | None) -> Path | None:
    """Return the map for a role, by default the first, or None if the folder has no map."""
    maps = maps_in_folder(folder)
    if wanted is None or not maps:
        return next(iter(maps.values()), None)
    # Not from the folder's own name: only a file's extension says whose map it is.
    role = role_of(folder / "map", wanted)
    if role not in maps:
        remedy = f"add it, or choose the role {next(iter(maps))!r}"
        raise LevelError(Location(str(folder)), f"this level has no map.{role}", remedy)
    return maps[role]
