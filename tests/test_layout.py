"""The shape of the package: which way imports point, and what a wheel will contain."""

import ast
import re
import shutil
import subprocess
import sys
import tomllib
from collections import Counter

import pytest

from support.commands import ROOT

MOST_FILES_A_FOLDER = 15
MACHINE = ["engine.core.machine", "engine.core.params", "engine.core.scores"]
SHARED = ["common", "engine", "formats"]
DRIVER_SEES = ["common", "engine.core.scores", "engine.searcher"]
# A room may import its own files, and what begins with these. A sub-folder is a room of its own.
MAY_IMPORT = {
    "common": [],
    "engine.core": ["engine.core.machine.tunables"],
    "engine.core.machine": ["engine.core.compiler.bitcode"],  # only when it has to compile
    "engine.core.compiler": MACHINE,
    "engine.core.board": [*MACHINE, "engine.core.eval.pst"],  # a position keeps its tables' sum
    "engine.core.eval": [*MACHINE, "engine.core.board"],
    "engine.core.search": [*MACHINE, "engine.core.board", "engine.core.eval", "engine.core.syzygy"],
    "engine.core.mcts": [*MACHINE, "engine.core.board", "engine.core.search"],
    "engine.core.syzygy": [*MACHINE, "engine.core.board"],
    "engine.core.deepening": [*MACHINE, "engine.core.board", "engine.core.search"],
    "engine.reference": [
        *DRIVER_SEES,
        "engine.core.board.bitboards",
        "engine.core.eval.pst",
        "engine.core.machine.jit",
    ],
    "engine.compiled": [*DRIVER_SEES, "engine.core", "engine.reference.piece_square"],
    "engine.driver": ["common", "engine"],
    "engine": ["common", "engine.compiled", "engine.core", "engine.driver"],
    "formats": ["common", "engine.validity", "engine.core.scores"],
    "pages": ["common", "formats"],
    "openings": SHARED,
    "runners": ["common", "runners"],
    "runners.protocols": ["common", "runners.reaper"],
    "runners.workers": ["common"],
    "uci": [*SHARED, "openings"],
    "bench": [],
    "bench.stats": ["common"],
    "bench.match": [*SHARED, "openings", "pages", "runners", "bench.stats"],
    "bench.suite": [*SHARED, "runners"],
    "bench.speed": [*SHARED, "runners"],
    "analysis": SHARED,
    "analysis.explain": [*SHARED, "analysis.arguments", "analysis.explain"],
    "analysis.explain.drawing": ["analysis.explain.explanation"],
    "analysis.explain.textbook": [*SHARED, "analysis.explain"],
    "analysis.play": [*SHARED, "analysis.arguments", "analysis.diagram"],
    "analysis.review": [
        *SHARED,
        "openings",
        "runners",
        "analysis.arguments",
        "analysis.diagram",
        "analysis.review.outputs",
    ],
    "analysis.review.outputs": [*SHARED, "pages", "analysis.review"],
    "training": [*SHARED, "openings", "runners", "training"],
    "training.games": [*SHARED, "openings", "runners"],
    "training.gpu": [*SHARED, "training.games", "training.labelling", "training.learning"],
    "training.instinct": [*SHARED, "training.games", "training.labelling"],
    "training.labelling": [*SHARED, "training.games"],
    "training.learning": [*SHARED, "training.games"],
    "training.mcts": [*SHARED, "runners", "training.games", "bench.stats"],
    "training.tuning": [*SHARED, "openings", "runners", "bench.stats"],
}


def folder_of(room):
    return ROOT.joinpath(*room.split("."))


def sources(room):
    return sorted(folder_of(room).glob("*.py"))


def nodes_of(path):
    return ast.walk(ast.parse(path.read_text(encoding="utf-8")))


def imports_of(path):
    package = path.relative_to(ROOT).parts[:-1]
    for node in nodes_of(path):
        if isinstance(node, ast.ImportFrom) and node.level:
            base = [*package[: len(package) + 1 - node.level], *filter(None, [node.module])]
            yield from (".".join([*base, alias.name]) for alias in node.names)
        elif isinstance(node, ast.ImportFrom | ast.Import):
            names = [node.module] if hasattr(node, "module") else [a.name for a in node.names]
            assert not {name.split(".")[0] for name in names} & {"keelback", *MAY_IMPORT}, path


@pytest.mark.parametrize("room", MAY_IMPORT)
def test_a_room_is_small_and_its_imports_point_one_way(room):
    assert len(sources(room)) <= MOST_FILES_A_FOLDER
    allowed = [*MAY_IMPORT[room], *(f"{room}.{path.stem}" for path in sources(room))]
    for path in sources(room):
        for name in imports_of(path):
            assert f"{name}.".startswith(tuple(f"{each}." for each in allowed)), f"{path}: {name}"


def test_every_package_is_listed_for_the_wheel():
    listed = tomllib.loads((ROOT / "pyproject.toml").read_text())["tool"]["setuptools"]["packages"]
    tops = [path.parent for path in ROOT.glob("*/__init__.py")]
    folders = {path.parent for top in tops for path in top.rglob("*.py")}
    names = [".".join(folder.relative_to(ROOT).parts) for folder in folders]
    assert sorted(listed) == sorted(["keelback", *(f"keelback.{name}" for name in names)])
    assert sorted(names) == sorted(MAY_IMPORT)


def test_no_two_classes_share_a_name():
    """Two records that did would also be one type to numba."""
    names = Counter(
        node.name
        for room in MAY_IMPORT
        for path in sources(room)
        for node in nodes_of(path)
        if isinstance(node, ast.ClassDef)
    )
    assert [name for name, count in names.items() if count > 1] == []


def test_an_edit_anywhere_among_the_kernels_makes_them_compile_again(tmp_path):
    copy = tmp_path / "keelback"
    for top in "common", "engine", "training":
        shutil.copytree(ROOT / top, copy / top, ignore=shutil.ignore_patterns("*.nnue"))
    shutil.copy(ROOT / "__init__.py", copy)
    script = """
from keelback.engine.core.board.play import advance
from keelback.engine.core.machine.cache import file_name
from keelback.training.learning.adam import take_step
print(file_name(advance, ""), file_name(take_step, ""))
"""

    def keys():
        return subprocess.check_output([sys.executable, "-c", script], cwd=tmp_path).split()

    before = keys()
    for room in MAY_IMPORT:
        if room.startswith(("engine", "training")):
            with (copy / sources(room)[-1].relative_to(ROOT)).open("a") as file:
                file.write("# edited\n")
            (core, trainer), before = before, keys()
            is_core = room.startswith("engine.core")
            assert (before[0] != core) == is_core, room
            assert (before[1] != trainer) == (is_core or room.startswith("training")), room


def test_the_readme_example_runs(capsys):
    (example,) = re.findall(r"```python\n(.*?)```", (ROOT / "README.md").read_text("utf-8"), re.S)
    exec(example, {})
    assert capsys.readouterr().out.splitlines()[-1] == re.findall(r"# prints: (.*)", example)[-1]


def test_the_docs_link_only_to_what_exists():
    for page in [ROOT / "README.md", *ROOT.glob("docs/*.md")]:
        text = page.read_text("utf-8")
        for name, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", text):
            target = page.parent / name if name else page
            assert target.exists(), f"{page.name}: {name}"
            if anchor:
                headings = re.findall(r"(?m)^#+ (.*)", target.read_text("utf-8").lower())
                slugs = [re.sub(r"[^\w -]", "", each).replace(" ", "-") for each in headings]
                assert anchor in slugs, f"{page.name}: {name}#{anchor}"
        for name in re.findall(r"`((?:engine|tests|tools|training|bench)/[\w./-]+)`", text):
            assert (ROOT / name).exists(), f"{page.name}: {name}"
