"""Every public name has a docstring, and an entry in docs/api."""

import enum
import inspect
import re
from pathlib import Path

import pytest

from tests.marks import import_ours

ROOT = Path(__file__).parents[1]
PACKAGES = ("ecs", "loaders")
REMEDY = "write the docstrings, then run `python docs/api/build.py`"


def public_modules():
    for package in PACKAGES:
        for file in sorted((ROOT / package).rglob("*.py")):
            name = ".".join(file.relative_to(ROOT).with_suffix("").parts).removesuffix(".__init__")
            if "._" not in name and re.search(r"^__all__", file.read_text("utf-8"), re.M):
                yield name


def fields_of(cls):
    lists = "_fields", "_members", "__dataclass_fields__"
    return {field for name in lists for field in getattr(cls, name, ())}


def members_of(cls):
    """Return the public names that the project's classes give it, with their values."""
    ours = [base for base in cls.__mro__ if base.__module__.partition(".")[0] in PACKAGES]
    members = {name: value for base in reversed(ours) for name, value in vars(base).items()}
    members |= dict.fromkeys(fields_of(cls))
    return {name: value for name, value in members.items() if not name.startswith("_")}


def entries_of(page):
    """Return the text under each heading, by the name in the heading."""
    _, *parts = re.split(r"^#+ `([\w.]+)`\n", page, flags=re.M)
    return dict(zip(parts[::2], parts[1::2], strict=True))


def prose_of(entry):
    return re.sub(r"^```.*?^```", "", entry, flags=re.M | re.S).strip()


def has_docstring(value):
    if inspect.isclass(value):
        # Named tuples and dataclasses make one up from their signatures.
        return bool(value.__doc__) and not value.__doc__.startswith(f"{value.__name__}(")
    return bool(inspect.getdoc(value))


def gaps(module, page):
    """Yield the names that lack a docstring or an entry."""
    entries = entries_of(page)

    def is_described(path, value):
        # The docstring of a constant exists only in the source, so only its entry can show it.
        can_tell = inspect.isclass(value) or inspect.isfunction(value) or type(value) is property
        return prose_of(entries.get(path, "")) and (not can_tell or has_docstring(value))

    for name in module.__all__:
        path, value = f"{module.__name__}.{name}", getattr(module, name)
        if inspect.ismodule(value):
            continue
        if not is_described(path, value):
            yield path
        for member, held in members_of(value).items() if inspect.isclass(value) else ():
            # The class's docstring speaks for its fields and an enum's members.
            if member in fields_of(value) or isinstance(held, enum.Enum):
                is_listed = f"{path}.{member}" in entries or f"{member}:" in entries.get(path, "")
            else:
                is_listed = is_described(f"{path}.{member}", held)
            if not is_listed:
                yield f"{path}.{member}"


@pytest.mark.parametrize("name", list(public_modules()))
def test_every_public_name_is_described(name):
    module, page = import_ours(name), ROOT / "docs" / "api" / f"{name}.md"
    assert module.__doc__
    assert list(gaps(module, page.read_text("utf-8"))) == [], REMEDY
    assert f"]({page.name})" in (page.parent / "README.md").read_text("utf-8"), REMEDY


def test_gaps_are_noticed(monkeypatch):
    module = import_ours("ecs")
    page = (ROOT / "docs" / "api" / "ecs.md").read_text("utf-8")
    before = set(gaps(module, page))
    monkeypatch.setattr(module.Component.replace, "__doc__", None)
    for old, new in [("`ecs.load`\n", "`ecs.lode`\n"), ("`ecs.Batch.task`\n", "`ecs.Batch.job`\n")]:
        page = page.replace(old, new)
    assert set(gaps(module, page)) - before >= {"ecs.load", "ecs.Batch.task", "ecs.Period.replace"}
