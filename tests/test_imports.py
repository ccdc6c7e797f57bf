"""Games and examples use only what a user may. pyproject.toml has the other import contracts."""

import ast
from pathlib import Path

import pytest

from tests.marks import import_ours

ROOT = Path(__file__).parents[1]
SOURCES = sorted([*ROOT.glob("ecs/games/**/*.py"), *ROOT.glob("examples/**/*.py")])


def private_uses(text):
    for node in ast.walk(ast.parse(text)):
        match node:
            case ast.Attribute(value=owner, attr=name) if ast.unparse(owner) != "self":
                if name.startswith("_") and not name.endswith("__"):
                    yield ast.unparse(node)
            case ast.Import(names=names):
                yield from (each.name for each in names if not is_public(each.name))
            case ast.ImportFrom(module=module, names=names):
                yield from (each.name for each in names if not is_public(module, each.name))


def is_public(module, *names):
    if module.partition(".")[0] not in ("ecs", "loaders") or module.startswith("ecs.games"):
        return True
    exported = getattr(import_ours(module), "__all__", ())
    return "._" not in module and bool(exported) and set(names) <= set(exported)


@pytest.mark.parametrize("source", SOURCES, ids=lambda path: str(path.relative_to(ROOT)))
def test_only_public_names_are_used(source):
    assert list(private_uses(source.read_text("utf-8"))) == []


def test_private_names_are_noticed():
    text = (
        "import ecs._compile\nfrom ecs._tick.tick import tick\nfrom ecs import _bulk\nworld._state"
    )
    assert list(private_uses(text)) == ["ecs._compile", "tick", "_bulk", "world._state"]
