"""What lint-imports cannot see: private attributes, and circles of imports inside one folder."""

import ast
import graphlib

import grimp
import pytest

from support import ROOT

SOURCES = sorted([*(ROOT / "cluedo_env").rglob("*.py"), *(ROOT / "cluedo_agents").rglob("*.py")])
# Named tuples' own methods, the internals of Numba that CONTRIBUTING.md owns up to, and SB3's stored observation.
OF_LIBRARIES = {"_asdict", "_fields", "_make", "_replace", "_exit", "_defn", "_rebuild", "_reduce", "_Intrinsic"}
OF_LIBRARIES |= {"_last_obs", "_last_original_obs"}


def foreign_private_names(source):
    nodes = list(ast.walk(ast.parse(source)))
    attributes = [node for node in nodes if isinstance(node, ast.Attribute)]
    defined = {node.attr for node in attributes if isinstance(node.ctx, ast.Store)}
    defined |= {node.name for node in nodes if isinstance(node, ast.FunctionDef)}
    used = {node.attr for node in attributes if ast.unparse(node.value) not in ("self", "cls", "super()")}
    used |= {name.name for node in nodes if isinstance(node, ast.ImportFrom) for name in node.names}
    return {name for name in used - defined - OF_LIBRARIES if name.startswith("_") and not name.startswith("__")}


def test_no_private_name_crosses_a_module():
    assert foreign_private_names("from a import _b\nview._sight\nself._own") == {"_b", "_sight"}
    assert {path.name: found for path in SOURCES if (found := foreign_private_names(path.read_text()))} == {}


@pytest.mark.parametrize("package", ["cluedo_env", "cluedo_agents"])
def test_nothing_imports_in_a_circle(package):
    graph = grimp.build_graph(package, cache_dir=None)  # it counts the imports that are only for type checking too
    imports = {module: graph.find_modules_directly_imported_by(module) for module in graph.modules}
    assert len(list(graphlib.TopologicalSorter(imports).static_order())) > 50
