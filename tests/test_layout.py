"""The shape of the package: which way imports point, and what a wheel will contain."""

import ast
import re
import tomllib
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
MAY_IMPORT = {
    "engine.core": ["engine.core"],
    "engine": ["engine"],
    "openings": ["engine", "openings"],
    "uci": ["engine", "openings", "uci"],
    "bench": ["engine", "openings", "bench"],
    "analysis": ["engine", "openings", "analysis"],
    "training": ["engine", "openings", "bench", "training"],
}


def imports_of(path):
    package = path.relative_to(ROOT).parts[:-1]
    for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
        if isinstance(node, ast.ImportFrom) and node.level:
            base = [*package[: len(package) + 1 - node.level], *filter(None, [node.module])]
            yield from (".".join([*base, alias.name]) for alias in node.names)
        elif isinstance(node, ast.ImportFrom | ast.Import):
            names = [node.module] if hasattr(node, "module") else [a.name for a in node.names]
            assert not {name.split(".")[0] for name in names} & {"keelback", *MAY_IMPORT}, path


def test_imports_point_one_way():
    for package, allowed in MAY_IMPORT.items():
        for path in ROOT.joinpath(*package.split(".")).glob("*.py"):
            for name in imports_of(path):
                assert name.startswith(tuple(f"{each}." for each in allowed)), f"{path}: {name}"


def test_every_package_is_listed_for_the_wheel():
    listed = tomllib.loads((ROOT / "pyproject.toml").read_text())["tool"]["setuptools"]["packages"]
    found = [*ROOT.glob("*/__init__.py"), *ROOT.glob("engine/*/__init__.py")]
    names = [".".join(path.relative_to(ROOT).parts[:-1]) for path in found]
    assert sorted(listed) == sorted(["keelback", *(f"keelback.{name}" for name in names)])
    assert sorted(names) == sorted(MAY_IMPORT)


def test_the_readme_example_runs(capsys):
    (example,) = re.findall(r"```python\n(.*?)```", (ROOT / "README.md").read_text("utf-8"), re.S)
    exec(example, {})
    assert capsys.readouterr().out.splitlines()[-1] == re.findall(r"# prints: (.*)", example)[-1]
