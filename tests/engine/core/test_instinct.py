"""The instinct, and the facts that it goes by, against python-chess."""

import chess
import pytest
from hypothesis import assume, given

from keelback.engine.compiled import instinct_file
from keelback.engine.compiled.bridge import position_of
from keelback.engine.core.board import facts
from keelback.engine.core.board.facts import SquareFacts, facts_at, find_facts
from keelback.engine.core.board.position import Position
from keelback.engine.core.board.threats import find_threats
from keelback.engine.core.eval.instinct import HUNCH_ONE
from keelback.engine.core.machine.jit import entry_point
from keelback.engine.driver.searchers import Searchers

from support.boards import games, search_to
from support.hunches import hunches_of, quiet_moves

SHIPPED, _ = instinct_file.shipped_instinct()
PRICE = dict(zip(chess.PIECE_TYPES, (1, 3, 3, 5, 9, 0), strict=True))


@entry_point
def found(position: Position, room: SquareFacts, piece_type: int, square: int) -> int:
    find_threats(position)
    find_facts(position, room)
    return facts_at(room, piece_type, square)


def is_attacked_by_cheaper(board, piece_type, square):
    attackers = board.attackers(not board.turn, square) - board.kings
    return any(PRICE[board.piece_type_at(each)] < PRICE[piece_type] for each in attackers)


def plain_facts(board, move):
    """The man is judged on his new square, with his old one still in the way."""
    us, man, target = board.turn, board.piece_at(move.from_square), move.to_square
    after = board.copy(stack=False)
    after.set_piece_at(target, man)
    reached = after.attacks(target)
    theirs, ours = ((reached & board.occupied_co[side]) - board.kings for side in (not us, us))
    prey = board.rooks | (board.knights | board.bishops if man.piece_type == chess.PAWN else 0)
    truths = {
        facts.ATTACKED: board.attackers(not us, target),
        facts.ATTACKED_BY_CHEAPER: is_attacked_by_cheaper(board, man.piece_type, target),
        facts.GUARDED: board.attackers(us, target) - chess.BB_SQUARES[move.from_square],
        facts.HITS_KING: board.king(not us) in reached,
        facts.HITS_QUEEN: theirs & board.queens,
        facts.HITS_ROOK: theirs & prey,
        facts.HITS_LOOSE: any(not board.attackers(not us, each) for each in theirs),
        facts.SAVES_LOOSE: any(
            board.attackers(not us, each) and not board.attackers(us, each) for each in ours
        ),
    }
    return sum(bool(truth) << fact for fact, truth in truths.items())


@given(games())
def test_the_facts_of_each_quiet_move_are_what_python_chess_sees(board):
    assume(not board.is_check())  # a slider that checks is taken to see through the king
    position, room = position_of(board), SquareFacts()
    for move in quiet_moves(board):
        if not (move.promotion or board.is_castling(move)):
            piece_type = board.piece_type_at(move.from_square) - 1
            assert found(position, room, piece_type, move.to_square) == plain_facts(board, move)


@given(games())
def test_a_man_is_endangered_if_he_hangs_or_a_cheaper_one_attacks_him(board):
    assume(not board.is_check())
    us, room = board.turn, SquareFacts()
    found(position_of(board), room, 0, 0)
    assert chess.SquareSet(room.endangered & chess.BB_ALL) == chess.SquareSet(
        square
        for square in chess.SquareSet(board.occupied_co[us] & ~board.kings)
        if is_attacked_by_cheaper(board, board.piece_type_at(square), square)
        or (board.attackers(not us, square) and not board.attackers(us, square))
    )


@given(games())
def test_reflections_give_the_same_hunches(board):
    board.castling_rights = 0
    hunches = sorted(hunches_of(SHIPPED, board).values())
    for reflection in board.mirror(), board.transform(chess.flip_horizontal):
        assert sorted(hunches_of(SHIPPED, reflection).values()) == hunches


@pytest.mark.parametrize(
    ("fen", "good", "bad"),
    [
        ("r3k3/pp3ppp/8/3N4/8/8/PP3PPP/6K1 w - - 0 1", "d5c7", "d5c3"),  # a fork
        ("r1bqkb1r/pppp1ppp/2n2n2/4P3/8/5N2/PPP2PPP/RNBQKB1R b KQkq - 0 1", "f6g4", "a7a6"),
        ("rnbqkbnr/pppp1ppp/8/4p3/4P3/8/PPPP1PPP/RNBQKBNR w KQkq - 0 1", "g1f3", "f1a6"),
        ("8/6k1/8/P7/8/8/6K1/8 w - - 0 1", "a5a6", "g2h1"),
    ],
)
def test_the_shipped_instinct_tells_a_good_move_from_a_bad_one(fen, good, bad):
    hunches = hunches_of(SHIPPED, chess.Board(fen))
    assert hunches[good] > hunches[bad] + HUNCH_ONE


@pytest.mark.parametrize("spoil", [lambda data: data[:-1], lambda data: b"\2" + data[1:]])
def test_a_spoilt_file_gives_a_blank_instinct_and_says_so(tmp_path, spoil):
    path, content = tmp_path / "own.instinct", instinct_file.SHIPPED_INSTINCT.read_bytes()
    assert instinct_file.bytes_of(SHIPPED) == content
    path.write_bytes(spoil(content))
    instinct, fault = instinct_file.load_instinct(path)
    assert not any(instinct_file.bytes_of(instinct))
    assert fault.endswith("own.instinct: it is damaged")


def test_with_its_instinct_missing_the_engine_says_so_and_plays(tmp_path, monkeypatch):
    missing, notices = instinct_file.load_instinct(tmp_path / "gone.instinct"), []
    for module in "compiled.threads", "driver.searchers":
        monkeypatch.setattr(f"keelback.engine.{module}.shipped_instinct", lambda: missing)
    searcher = Searchers(lambda: True, notices.append).current()
    board = chess.Board("r3k3/pp3ppp/8/3N4/8/8/PP3PPP/6K1 w - - 0 1")
    assert search_to(searcher, board, 6).pv[0].uci() == "d5c7"
    assert ["gone.instinct" in notice for notice in notices] == [True]
