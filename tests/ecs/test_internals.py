"""The import contracts see modules. This sees the private attributes that they cannot."""

import ast
from pathlib import Path

import pytest

import ecs

# Named tuples and components document these, whatever their underscore says.
OF_TUPLES = {"_asdict", "_fields", "_make", "_replace"}


@pytest.mark.parametrize("package", ["replay", "solve", "sweep"])
def test_no_private_attribute_of_the_core_is_used(package):
    files = Path(ecs.__file__).with_name(package).glob("*.py")
    nodes = [node for file in files for node in ast.walk(ast.parse(file.read_bytes()))]
    attributes = [node for node in nodes if isinstance(node, ast.Attribute)]
    used = {node.attr for node in attributes if node.attr[0] == "_" and node.attr[-2:] != "__"}
    own = {node.attr for node in attributes if isinstance(node.ctx, ast.Store)}
    own |= {node.name for node in nodes if isinstance(node, ast.FunctionDef)}
    own |= {getattr(node.target, "id", "") for node in nodes if isinstance(node, ast.AnnAssign)}
    assert used
    assert used - own - OF_TUPLES == set()
