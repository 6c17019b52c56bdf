"""`explain` beyond chess: tic-tac-toe, games of one's own, and trees as textbooks draw them."""

import copy
import functools
import json
import math
import random

import chess
import pytest
from hypothesis import given
from hypothesis import strategies as st

import keelback
from keelback import KeelbackError
from keelback.analysis.explain.textbook.free_leaves import free_leaves
from keelback.analysis.explain.textbook.notation import parse_tree
from keelback.analysis.explain.tictactoe import TicTacToe

MARKUP = "</script><img src=x onerror=alert(1)>$a"
nodes = st.recursive(
    st.integers(-3, 3), lambda n: st.lists(n, min_size=1, max_size=3), max_leaves=12
)


@pytest.fixture
def found(explain):
    return lambda *words: json.loads(explain(*words, "--json"))


def test_the_whole_of_tictactoe_has_its_published_size(found):
    whole = found("--game", "tictactoe", "--algorithm", "minimax")
    assert (whole["value"], whole["nodes"], whole["leaves"]) == (0, 549_946, 255_168)


@pytest.mark.parametrize("algorithm", ["minimax", "alphabeta", "expectiminimax", "maxn", "mcts"])
def test_every_algorithm_finds_the_fork(found, algorithm):
    fork = found("--game", "Tic-Tac-Toe", "--board", "xo./.../x.o", "--algorithm", algorithm)
    assert (fork["value"], fork["best_line"][0] in ("a2", "b2", "c3")) == (1, True)


def test_monte_carlo_never_loses_tictactoe_to_minimax():
    @functools.cache
    def value(line):
        game = TicTacToe()
        for move in line:
            game.play(move)
        if game.result() is not None:
            return game.result()
        return max(-value(canonical((*line, move))) for move in game.moves())

    def canonical(line):
        merged = list(line)
        merged[::2], merged[1::2] = sorted(line[::2]), sorted(line[1::2])
        return tuple(merged)

    for seed in range(100):
        game, line, rng = TicTacToe(), (), random.Random(seed)
        while game.result() is None:
            if len(line) % 2 == seed % 2:
                move = keelback.explain(game, "mcts", playouts=1000, levels=1, seed=seed).best_line[
                    0
                ]
            else:
                moves = rng.sample(game.moves(), len(game.moves()))
                move = min(moves, key=lambda each: value(canonical((*line, each))))
            game.play(move)
            line += (move,)
        assert game.result() == 0, (seed, line)


class Nim:
    def __init__(self, stones):
        self.heaps = [stones]

    def result(self):
        return None if self.heaps[-1] else -1

    def moves(self):
        return range(1, min(self.heaps[-1], 3) + 1)

    def play(self, move):
        self.heaps.append(self.heaps[-1] - move)

    def undo(self):
        self.heaps.pop()


@pytest.mark.parametrize("algorithm", ["minimax", "alphabeta", "mcts"])
@pytest.mark.parametrize("stones", [4, 5, 6, 7])
def test_a_game_of_ones_own(algorithm, stones):
    game = Nim(stones)
    searched = keelback.explain(game, algorithm)
    assert searched.value == (1 if stones % 4 else -1)
    assert not stones % 4 or searched.best_line[0] == str(stones % 4)
    assert game.heaps == [stones]


def test_an_evaluation_of_ones_own():
    def knows_nim(game):
        return 0.5 if game.heaps[-1] % 4 else -0.5

    def knight_on_the_rim(board):
        return -50 * (board.piece_type_at(chess.H3) == chess.KNIGHT)

    assert keelback.explain(Nim(999), depth=2, evaluate=knows_nim).best_line[0] == "3"
    searched = keelback.explain(chess.Board(), depth=1, evaluate=knight_on_the_rim)
    assert (searched.value, searched.best_line) == (50, ["Nh3"])
    assert "Value +0.50, by Nh3" in str(searched)


@pytest.mark.parametrize(
    ("game", "options", "cause"),
    [
        (3, {}, "result, moves, play and undo"),
        (Nim(-1), {}, "moves.. gives"),
        (Nim(9), {"depth": 1}, "give evaluate"),
        (Nim(9), {"depth": 1, "evaluate": lambda _: None}, "must give a number"),
        (Nim(0), {"algorithm": "mcts"}, "the game is over"),
    ],
)
def test_a_slip_in_ones_own_game_is_named(game, options, cause):
    with pytest.raises(KeelbackError, match=cause):
        keelback.explain(game, **options)


@pytest.mark.parametrize(
    ("typed", "value"),
    [
        ("[[+1,-1],[0,+1]]", 0),
        ("[[inf, .5], [-inf, 3.], [007, -\N{INFINITY}]]", 0.5),
        ("[[-inf], [-Infinity]]", "-inf"),
        ("[{'chance': [['1/2', 1], [.5, 2]]}]", 1.5),
        ("Exercise 2 [10 marks]\n[[3, 5], [2, 9]]", 3),
        ("{A: {B1: [3, 5], B2: {C3: 2, C4: 9}}}", 3),
        ("{MIN: [[3, 5], [2, 9]]}", 5),
    ],
)
def test_trees_as_people_write_them(found, typed, value):
    assert found("--tree", typed)["value"] == value


def test_names_and_min_at_the_root(explain, found):
    text = explain("--tree", "[[3, 5], [6, 9]]", "--names", "--root", "min")
    assert "A: MIN 5 *" in text
    assert "cut C4=9: 6 ≥ β" in text
    assert "Value 5, by B1, then C2." in text
    assert found("--tree", "{Top: {Only: [1]}}")["tree"]["children"][0]["name"] == "Only"


def test_a_depth_limit_uses_the_values_of_inner_nodes(found):
    tree = "[{value: 1, children: [8, 9]}, {value: 4, children: [0, 9]}]"
    assert [found("--tree", tree, "--depth", depth)["value"] for depth in (1, 2)] == [4, 8]


def test_each_of_three_players_looks_after_themselves(found, explain):
    tree = "[[[(2,7,1),(5,1,4)],[(1,3,8),(6,6,2)]],[[(3,2,5),(9,9,0)],[(0,4,4),(7,5,6)]]]"
    solved = found("--tree", tree)
    assert (solved["value"], solved["best_line"]) == ([7, 5, 6], [2, 2, 2])
    assert [child["value"] for child in solved["tree"]["children"]] == [[1, 3, 8], [7, 5, 6]]
    assert "player 3" in explain("--tree", tree, "--svg")


@given(st.lists(nodes, min_size=1, max_size=3), st.sampled_from([1, -1]))
def test_free_leaves_are_those_whose_every_value_gives_the_same_choice(tree, sign):
    def value(node, sign):
        return sign * max(sign * value(c, -sign) for c in node) if isinstance(node, list) else node

    def choice(tree):
        return max(range(len(tree)), key=lambda index: sign * value(tree[index], -sign))

    def places(node, place=()):
        if not isinstance(node, list):
            return [place]
        return [each for n, c in enumerate(node, 1) for each in places(c, (*place, n))]

    def changed(place, number):
        whole = copy.deepcopy(tree)
        functools.reduce(lambda node, n: node[n - 1], place[:-1], whole)[place[-1] - 1] = number
        return whole

    numbers = [-math.inf, *range(-4, 5), math.inf]
    free = {p for p in places(tree) if all(choice(changed(p, n)) == choice(tree) for n in numbers)}
    assert free_leaves(parse_tree(json.dumps(tree)), sign, 99) == free


def test_free_leaves_are_listed(found):
    tree = "[[3, 5], [2, {chance: [[.5, 1], [.5, 9]]}]]"
    assert found("--tree", tree, "--names", "--free-leaves")["free_leaves"] == ["D1", "D2"]


def test_monte_carlo_draws_visits_priors_and_values(found, explain):
    words = ["--fen", "6k1/5ppp/8/3q4/4P3/8/5PPP/6K1 w - - 0 1", "--algorithm", "mcts"]
    searched = found(*words, "--playouts", 50)
    children = searched["tree"]["children"]
    assert sum(child["visits"] for child in children) == searched["tree"]["visits"] == 50
    assert searched["best_line"][0] == max(children, key=lambda c: c["prior"])["move"] == "exd5"
    assert "N=100" in explain(*words, "--svg")


@pytest.mark.parametrize("algorithm", ["alphabeta", "mcts"])
def test_the_page_steps_through_the_search(browser, explain, tmp_path, algorithm):
    tree = json.dumps([[3, 5], {MARKUP: [2, 9]}])
    explain("--tree", tree, "--algorithm", algorithm, "--html", tmp_path / "steps.html")
    page, events, words, seen = browser.new_page(), [], [], []
    for event in ("pageerror", "dialog", "console", "request"):
        page.on(event, lambda happening: events.append(happening))
    page.goto((tmp_path / "steps.html").as_uri())
    for _ in range(10):
        words.append(page.inner_text("#words"))
        seen.append(page.locator("g.node:not(.unseen)").count())
        page.keyboard.press("ArrowRight")
    assert any(MARKUP in each for each in words)
    assert seen == sorted(seen)
    assert seen[0] < 3 < seen[-1]
    assert (algorithm == "alphabeta") == any(each.startswith("Cut: 2 ≤") for each in words)
    page.click("#last")
    assert page.inner_text("#words").startswith("Value")
    assert len(events) == 1  # the page itself
