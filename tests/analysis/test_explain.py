"""`keelback explain`, and through it the engine's minimax and alpha-beta."""

import itertools
import json
import math
import os
import shlex
import subprocess
import sys
from fractions import Fraction
from xml.etree import ElementTree

import chess
import pytest
from hypothesis import given
from hypothesis import strategies as st

from keelback.analysis.explain.drawing.as_json import tree_json
from keelback.analysis.explain.textbook.explainer import TextbookExplainer
from keelback.analysis.explain.textbook.notation import MAX_NODES, parse_tree
from keelback.analysis.explain.textbook.tree import MAX_LEVELS
from keelback.engine.core.scores import INFINITE, MATE
from keelback.engine.reference.searcher import ReferenceSearcher

from support.commands import ROOT

DEEP = "[[[2,1,5],[11,4,7],[3,8,6]],[[4,0,3],[9,12,1],[2,1,0]],[[3,1,2],[6,10,4],[7,9,13]]]"
DICE = '[{"chance": [[0.5, [2, 4]], [0.5, [7, 4]]]}, {"chance": [["1/3", [6, 0]], ["2/3", 3]]}]'
SVG = "{http://www.w3.org/2000/svg}"

values = st.integers(-9, 9)
trees = st.recursive(values, lambda nodes: st.lists(nodes, min_size=1, max_size=4), max_leaves=40)


def traced(tree, algorithm):
    explainer = TextbookExplainer(parse_tree(json.dumps(tree)), algorithm)
    return json.loads(tree_json(explainer.explain(MAX_LEVELS)))


def by_hand(tree, chooser=max):
    if isinstance(tree, dict):
        return sum(Fraction(odds) * by_hand(child, chooser) for odds, child in tree["chance"])
    if isinstance(tree, list):
        return chooser(by_hand(child, min if chooser is max else max) for child in tree)
    return tree


@pytest.mark.parametrize("algorithm", ["minimax", "alphabeta", "expectiminimax"])
@pytest.mark.parametrize(
    ("tree", "value", "line"),
    [("[5,10,3]", 10, [2]), ("[[9,6,3],[5,7,8],[4,2,12]]", 5, [2, 1]), (DEEP, 5, [1, 1, 3])],
)
def test_textbook_examples(explain, algorithm, tree, value, line):
    found = json.loads(explain("--tree", tree, "--algorithm", algorithm, "--json"))
    assert (found["value"], found["best_line"]) == (value, line)


def test_alphabeta_reads_12_of_27_leaves():
    plain, pruned = (traced(json.loads(DEEP), name) for name in ("minimax", "alphabeta"))
    assert [move["value"] for move in plain["tree"]["children"]] == [5, 2, 3]
    assert (plain["leaves"], pruned["leaves"], pruned["total_leaves"]) == (27, 12, 27)
    second = pruned["tree"]["children"][1]
    assert second["cut"]["moves"] == [2, 3]
    assert (second["value"], second["bound"], second["alpha"]) == (4, "upper", 5)


@given(trees)
def test_alphabeta_equals_minimax(tree):
    plain, pruned = traced(tree, "minimax"), traced(tree, "alphabeta")
    assert plain["value"] == pruned["value"] == by_hand(tree)
    assert plain["best_line"] == pruned["best_line"]


@given(trees)
def test_every_value_shown_is_true(tree):
    def check(part, node, chooser):
        true, shown = by_hand(part, chooser), node["value"]
        holds = {"exact": true == shown, "lower": true >= shown, "upper": true <= shown}
        assert holds[node["bound"]]
        assert node["kind"] == (chooser.__name__ if isinstance(part, list) else "leaf")
        for child in node.get("children", []):
            check(part[child["move"] - 1], child, min if chooser is max else max)

    check(tree, traced(tree, "alphabeta")["tree"], max)


@given(trees, st.data())
def test_what_was_cut_cannot_matter(tree, data):
    def with_cuts_replaced(part, node):
        if "children" not in node:
            return part
        read = map(with_cuts_replaced, part, node["children"])
        return [*read, *(data.draw(trees) for _ in node.get("cut", {}).get("moves", []))]

    before = traced(tree, "alphabeta")
    after = traced(with_cuts_replaced(tree, before["tree"]), "alphabeta")
    assert after["tree"] == before["tree"]


@given(st.integers(1, 4), st.integers(1, 4), st.randoms(use_true_random=True))
def test_a_perfectly_ordered_tree_costs_the_knuth_moore_minimum(width, depth, random):
    def best_first(depth, chooser):
        if depth == 0:
            return random.randint(-50, 50)
        other = min if chooser is max else max
        children = [best_first(depth - 1, other) for _ in range(width)]
        return sorted(children, key=lambda child: by_hand(child, other), reverse=chooser is max)

    minimum = width ** math.ceil(depth / 2) + width ** (depth // 2) - 1
    assert traced(best_first(depth, max), "alphabeta")["leaves"] == minimum


def choices_and_rolls(nodes):
    def roll(outcomes):
        total = sum(weight for weight, _ in outcomes)
        return {"chance": [[f"{weight}/{total}", node] for weight, node in outcomes]}

    outcomes = st.lists(st.tuples(st.integers(1, 6), nodes), min_size=1, max_size=3)
    return st.lists(nodes, min_size=1, max_size=3) | outcomes.map(roll)


@given(st.recursive(values, choices_and_rolls, max_leaves=20))
def test_expectiminimax_equals_exact_arithmetic(tree):
    assert traced(tree, "expectiminimax")["value"] == pytest.approx(float(by_hand(tree)))


def test_a_roll_is_nobodys_turn(explain):
    found = json.loads(explain("--tree", DICE, "--json"))
    assert [child["value"] for child in found["tree"]["children"]] == [3, 2]
    assert (found["algorithm"], found["best_line"]) == ("expectiminimax", [1])
    assert "expectiminimax" in explain("--tree", DICE, "--algorithm", "alphabeta", fails=True)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "is empty"),
        ("[]", "the root of the tree is empty"),
        ("[1, [2, []]]", "node 2.2 of the tree is empty"),
        ('{"chance": []}', "is empty"),
        ('[{"chance": [[0.5, 1], [0.4, 2]]}]', "sum to 0.9, not 1"),
        ('{"chance": [[1.5, 1], [-0.5, 2]]}', "probability 1.5"),
        ('{"chance": [["1/0", 1]]}', 'probability "1/0"'),
        ('{"chance": [0.5, 1]}', "not [probability, node]"),
        ('{"chance": [[1, 1]], "chance": [[1, 2]]}', "same key twice"),
        ('[{"max": [1]}]', "node 1 of the tree is marked max, but it is MIN's turn"),
        ('{"max": [1], "A": 2}', '"max"'),
        ("[(1, 2), (1, 2, 3)]", "node 2 of the tree needs 2 utilities"),
        ("((1, 2), (3, 4))", "round brackets hold"),
        ('{"chance": [[1, inf]]}', "cannot have infinite"),
        ("[+.5, (1, 2), x]", "line 1, column 15"),
        ("[1, true]", "node 2 of the tree is true"),
        ('[1, "2"]', 'is "2", not a number'),
        ("[NaN]", "not a number between"),
        pytest.param(f"[{'9' * 5000}]", "not a number between", id="huge"),
        ("[1,\n2", "line 2, column 2"),
        pytest.param("[" * 101 + "1" + "]" * 101, "more than 100 levels", id="deep"),
        pytest.param("[" * 100_000, "more than 100 levels", id="bottomless"),
        pytest.param(json.dumps([1] * MAX_NODES), "more than 200,000 nodes", id="wide"),
    ],
)
def test_a_bad_tree_gets_its_cause(explain, tmp_path, text, cause):
    (tmp_path / "tree.json").write_text(text)
    assert cause in explain("--tree", tmp_path / "tree.json", fails=True)


@pytest.mark.parametrize(
    "form", [[], ["--json"], ["--svg"], ["--html"], ["--names", "--free-leaves"]]
)
@pytest.mark.parametrize(("opening", "closing"), [("[", "]"), ('{"chance": [[1, ', "]]}")])
def test_the_deepest_tree_allowed_can_be_drawn(explain, form, opening, closing):
    assert "777" in explain("--tree", opening * MAX_LEVELS + "777" + closing * MAX_LEVELS, *form)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_tree_as_windows_saves_it(explain, tmp_path, encoding):
    (tmp_path / "tree.json").write_bytes("\r\n[\u22125,\r\n -10]\r\n\r\n".encode(encoding))
    assert "Value -5, by move 1." in explain("--tree", tmp_path / "tree.json")


def test_a_tree_as_people_type_it():
    typed = "Exercise 3\n```json\n[\n  // left\n  [1, 2,],\n  3,\n]\n```"
    assert parse_tree(typed) == parse_tree("[[1, 2], 3]")


def test_the_drawing_names_each_cut_and_its_reason(explain):
    text = explain("--tree", DEEP)
    assert (
        "cut [9,12,1] [2,1,0]: 4 ≤ \N{GREEK SMALL LETTER ALPHA}, and MAX can already get 5" in text
    )
    assert "cut 4 7: 11 ≥ β, and MIN can already get 5" in text


def test_the_picture_shows_every_leaf_and_none_overlap(explain, tmp_path):
    explain("--tree", DEEP, "--svg", tmp_path / "tree.svg")
    nodes = ElementTree.parse(tmp_path / "tree.svg").findall(f"{SVG}g")
    leaves = [node for node in nodes if "leaf" in node.get("class")]
    assert [int(leaf.findtext(f"{SVG}text")) for leaf in leaves] == [
        value for move in json.loads(DEEP) for reply in move for value in reply
    ]
    assert sum("cut" not in leaf.get("class") for leaf in leaves) == 12
    rectangles = [node.find(f"{SVG}rect") for node in nodes]
    boxes = sorted(tuple(float(box.get(key)) for key in ("y", "x", "width")) for box in rectangles)
    for (row, left, width), (next_row, next_left, _) in itertools.pairwise(boxes):
        assert row != next_row or left + width < next_left


def test_no_file_is_overwritten_unasked(explain, tmp_path):
    tree, picture = tmp_path / "tree.json", tmp_path / "tree.svg"
    tree.write_text(DEEP)
    picture.write_text("mine")
    assert "also an input" in explain("--tree", tree, "--json", tree, "--overwrite", fails=True)
    assert "already exists" in explain("--tree", tree, "--svg", picture, fails=True)
    assert (tree.read_text(), picture.read_text()) == (DEEP, "mine")


def test_a_tree_needs_neither_numba_nor_unicode():
    command = [sys.executable, "-P", "-X", "importtime", "-m", "keelback", "explain", "--tree", "-"]
    environment = os.environ | {"PYTHONIOENCODING": "cp1252"}
    done = subprocess.run(command, input=DEEP, capture_output=True, text=True, env=environment)
    assert "11 >= beta" in done.stdout
    assert "numba" not in done.stderr


@pytest.mark.parametrize("algorithm", ["minimax", "alphabeta"])
@pytest.mark.parametrize(
    "fen", ["4k3/8/2p5/3p4/4P3/8/8/4K3 w - -", "4k3/8/8/3n4/4P3/8/8/4K3 b - -"]
)
def test_chess_is_searched_as_the_reference_searcher_does(explain, algorithm, fen):
    words = ["--fen", fen, "--depth", 3, "--algorithm", algorithm, "--no-ordering", "--json"]
    found = json.loads(explain(*words))
    board, searcher = (
        chess.Board(fen),
        ReferenceSearcher(algorithm, ordering=False, quiescence=False),
    )
    searcher.begin(board, None)
    expected = searcher.search(3, -INFINITE, INFINITE, list(board.legal_moves))
    assert (found["value"], found["nodes"]) == (expected.score, searcher.nodes)
    assert found["best_line"] == [board.san_and_push(move) for move in expected.pv]


def test_mates_are_shown_as_mates(explain):
    assert "Value #1, by Ra8#." in explain("--fen", "6k1/5ppp/8/8/8/8/8/R3K3 w - - 0 1")
    mated = json.loads(explain("--fen", "R5k1/5ppp/8/8/8/8/8/4K3 b - - 1 1", "--json"))
    assert (mated["value"], mated["nodes"]) == (-MATE, 1)


def test_the_comparison_counts_each_algorithm(explain):
    rows = [line.split() for line in explain("--compare").splitlines()[1:]]
    assert rows[0][2:] == ["421", "400"]
    assert rows[0][1] == rows[1][1] == rows[2][2]
    assert int(rows[1][2]) < 421


def test_levels_limits_the_drawing_and_not_the_search(explain):
    text = explain("--algorithm", "minimax", "--levels", 1)
    assert text.count("(20 more below)") == 20
    assert "Nodes visited: 421." in text


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (["--depth", 12], "smaller --depth"),
        (["--fen", "banana"], "expected FEN"),
        (["--fen", "8/8/8/8/8/8/4P3/4K3 w - - 0 1"], "no king"),
        (["--fen", f"{chess.STARTING_FEN} and more"], "and more"),
        (["--algorithm", "expectiminimax"], "no chance nodes"),
        (["--tree", "[1]", "--ordering"], "for chess"),
        (["--tree", "[[1]]", "--depth", 1], "node 1 of the tree needs a value"),
        (["--board", "X........"], "goes with --game"),
        (["--game", "tictactoe", "--board", "XX"], "expected nine"),
        (["--game", "tictactoe", "--board", "XXX......"], "no game"),
        (["--playouts", 5], "for the algorithm mcts"),
        (["--tree", "absent.json"], "cannot read absent.json"),
    ],
)
def test_a_bad_request_gets_its_cause(explain, words, cause):
    assert cause in explain(*words, fails=True)


def test_the_tutorials_textbook_pictures_are_up_to_date(explain):
    docs = ROOT / "docs"
    lines = (docs / "how-keelback-thinks.md").read_text(encoding="utf-8").splitlines()
    commands = [shlex.split(line) for line in lines if "--tree" in line and "--svg" in line]
    assert commands
    for _, _, *words, picture in commands:
        assert explain(*words) == (docs / "images" / picture).read_text()
