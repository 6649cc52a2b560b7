import ast
import subprocess
import sys
from graphlib import TopologicalSorter
from importlib import import_module
from pathlib import Path

import grimp

import evenhand


def test_a_type_checker_sees_what_a_program_gets():
    tree = ast.parse(Path(evenhand.__file__).read_text("utf-8"))
    static = {
        alias.name: getattr(import_module(node.module), alias.name)
        for node in ast.walk(tree)
        if isinstance(node, ast.ImportFrom) and node.module.startswith("evenhand.")
        for alias in node.names
    }
    assert static == {name: getattr(evenhand, name) for name in evenhand.__all__}


def test_importing_the_package_loads_nothing_else():
    code = "import evenhand, sys; print([m for m in sys.modules if m.startswith('evenhand.')])"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "[]"


def test_no_file_is_in_an_import_circle_with_its_own_package():
    """import-linter looks for circles among siblings, which leaves out each `__init__`."""
    graph = grimp.build_graph("evenhand", cache_dir=None)
    imports = {module: graph.find_modules_directly_imported_by(module) for module in graph.modules}
    assert set(TopologicalSorter(imports).static_order()) == graph.modules
