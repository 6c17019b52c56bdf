"""Which moves a review marks, and the reasons that it gives."""

import io
import re

import chess
import chess.pgn
import pytest
from chess.engine import Cp, Mate

import keelback
from keelback import Engine, KeelbackError, Limits
from keelback.analysis.review.analyst import Assessment
from keelback.analysis.review.judgement import Verdict, judge
from keelback.analysis.review.reasons import REASON, reason_for
from keelback.analysis.review.reviewed import Summary
from keelback.analysis.review.reviewer import review_game


class ScriptedAnalyst:
    """Answers from a table: the moves so far give White's score and the best moves."""

    def __init__(self, script):
        self.answers = {}
        for moves, (centipawns, best) in script.items():
            board = chess.Board()
            for move in moves.split():
                board.push_san(move)
            score = Cp(centipawns if board.turn else -centipawns)
            self.answers[board.epd()] = [
                Assessment(score, (board.parse_san(move),)) for move in best.split()
            ]

    def new_game(self):
        pass

    def best_lines(self, board, count, glance=False):
        assert all(board.move_stack)
        return self.answers[board.epd()][:count]


def scripted_review(moves, script):
    return review_game(chess.pgn.read_game(io.StringIO(moves)), ScriptedAnalyst(script))


@pytest.mark.parametrize(
    ("best", "played", "verdict"),
    [
        (Cp(20), Cp(-20), None),
        (Cp(30), Cp(-30), Verdict.INACCURACY),
        (Cp(0), Cp(-120), Verdict.MISTAKE),
        (Cp(100), Cp(-200), Verdict.BLUNDER),
        (Cp(1200), Cp(900), None),  # the same three pawns
        (Mate(2), Mate(9), Verdict.INACCURACY),
        (Mate(12), Mate(15), None),
        (Mate(12), Cp(2500), Verdict.INACCURACY),
        (Mate(-5), Mate(-1), None),
        (Mate(2), Cp(0), Verdict.BLUNDER),
        (Cp(0), Mate(-1), Verdict.BLUNDER),
        (Cp(-1500), Mate(-1), Verdict.INACCURACY),
    ],
)
def test_verdicts_follow_winning_chances(best, played, verdict):
    assert judge(best, played) is verdict


def test_each_side_is_judged_from_its_own_point_of_view():
    script = {"": (20, "e4"), "e4": (20, "e5"), "e4 e5": (30, "Nf3"), "e4 f5": (230, "exf5")}
    review = scripted_review("1. e4 f5", script)
    assert [move.verdict for move in review.moves] == [None, Verdict.BLUNDER]
    assert [move.score.white() for move in review.moves] == [Cp(30), Cp(230)]
    assert [move.uci() for move in review.moves[1].better_line] == ["e7e5", "g1f3"]
    white, black = (Summary().add(review.moves_of(colour)) for colour in chess.COLORS)
    assert (white.best_moves, white.average_loss, white.accuracy) == (1, 0, 100)
    assert (black.best_moves, black.average_loss) == (0, 2)
    assert 40 < black.accuracy < 50


def test_trouble_that_every_move_shares_is_not_blamed_on_the_one_played():
    review = scripted_review("1. e4", {"": (0, "d4"), "e4": (-300, "e5"), "d4": (-310, "d5")})
    assert (review.moves[0].verdict, review.moves[0].better_line) == (None, ())


def test_a_blunder_is_found_even_if_the_engine_would_have_played_it():
    review = scripted_review("1. e4", {"": (0, "e4 d4"), "e4": (-300, "e5"), "d4": (0, "d5")})
    assert review.moves[0].verdict is Verdict.BLUNDER
    assert review.moves[0].better_line[0].uci() == "d2d4"


def test_a_null_move_is_not_judged():
    review = scripted_review("1. e4 --", {"": (20, "e4"), "e4": (20, "e5"), "e4 --": (400, "d4")})
    assert [move.verdict for move in review.moves] == [None, None]
    assert review.accuracy(chess.BLACK) is None


def reviewed(fen, san):
    board = chess.Board(fen)
    board.push_san(san)
    return keelback.review(board, Limits(depth=8)).moves[0]


def test_a_missed_mate_is_marked_however_large_the_lead():
    h3 = reviewed("6k1/5ppp/8/8/8/8/3Q1PPP/RR4K1 w - - 0 1", "h3")
    assert h3.verdict
    assert re.fullmatch(r"It misses mate in 1: (Qd8|Ra8|Rb8)#\.", h3.reason)
    assert len(h3.good_moves) == 3


@pytest.mark.parametrize(
    ("start", "best", "played", "reason"),
    [
        ("e4 e5 Nf3", "Nc6 Bb5", "Qh4 Nxh4 d5 d3", "It loses a queen: Nxh4."),
        ("e4 e5 Qh5 Nc6", "Bc4", "Qxf7+ Kxf7 d3", "It loses a queen for a pawn: Kxf7."),
        ("e4 e5 Nf3 Qh4", "Nxh4 d5", "d3 Qe7", "It misses the win of a queen: Nxh4."),
        # The line ends in the middle of an exchange, which must not count as a loss.
        ("e4 d5 Nc3", "d4 Nce2", "e6 exd5", "It allows a strong reply: exd5."),
        ("e4 e6 Nc3", "d5 d4", "Bb4 a3 Bxc3 dxc3 d5", "It allows a strong reply: a3 Bxc3 dxc3."),
    ],
)
def test_a_reason_names_the_material(start, best, played, reason):
    def after(moves):
        board = chess.Board()
        for san in moves.split():
            board.push_san(san)
        return board

    def line(moves, centipawns):
        return Assessment(
            Cp(centipawns), after(f"{start} {moves}").move_stack[len(start.split()) :]
        )

    assert reason_for(after(start), line(best, 0), line(played, -500)) == reason
    assert re.fullmatch(REASON, reason)


def test_an_only_move_is_marked_but_not_a_recapture():
    assert reviewed("2q1k3/5ppp/8/5N2/8/8/4PPPP/4K3 w - - 0 1", "Nd6+").mark == "!"
    moves = keelback.review("1. e4 d5 2. exd5 Qxd5", Limits(depth=8)).moves
    assert not any(each.is_only_move for each in moves)


def test_a_review_as_data():
    text = "1. f3 { [%clk 0:00:09] } e5 2. g4 Qh4#"
    with Engine(hash_mb=1) as engine:
        review = keelback.review(text, chess.engine.Limit(depth=6), engine=engine)
    f3, _, g4, mate = review.moves
    assert (f3.clock, f3.phase, g4.verdict) == (9, "opening", "blunder")
    assert g4.refutation == (mate.move,)
    assert review.accuracy(chess.WHITE) < 50 < review.accuracy(chess.BLACK)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [((3,), "PGN text"), (("1. e5",), "illegal move"), (("1. e4", Limits()), "needs a limit")],
)
def test_a_bad_request_for_a_review(arguments, cause):
    with pytest.raises(KeelbackError, match=cause):
        keelback.review(*arguments)
