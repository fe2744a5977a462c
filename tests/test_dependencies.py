import ast
import sys
import tomllib
from importlib.metadata import packages_distributions
from pathlib import Path

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

ROOT = Path(__file__).resolve().parents[1]
DECLARED = [
    Requirement(line) for line in tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["dependencies"]
]


def imported_modules():
    for path in [*ROOT.glob("app/**/*.py"), *ROOT.glob("migrations/**/*.py"), ROOT / "config.py"]:
        for node in ast.walk(ast.parse(path.read_bytes())):
            if isinstance(node, ast.Import):
                yield from (alias.name for alias in node.names)
            elif isinstance(node, ast.ImportFrom) and not node.level:
                yield node.module


def test_the_dependencies_are_what_the_code_imports():
    modules = {name.split(".")[0] for name in imported_modules()} - sys.stdlib_module_names - {"app", "config"}
    providers = packages_distributions()
    imported = {canonicalize_name(providers[module][0]) for module in modules}
    assert imported == {needed.name for needed in DECLARED if not needed.marker or needed.marker.evaluate()}


def test_every_dependency_has_a_pin_that_it_allows():
    pins = dict(line.split()[0].split("==") for line in (ROOT / "requirements.txt").read_text().splitlines())
    for needed in DECLARED:
        assert pins[needed.name] in needed.specifier
