"""The compiled board against python-chess and published counts."""

import chess
import numpy as np
import pytest
from hypothesis import assume, given, settings

from keelback.engine.compiled.bridge import decode_move, earlier_keys, encode_move, position_of
from keelback.engine.compiled.searcher import perft
from keelback.engine.core.board.bitboards import signed
from keelback.engine.core.board.movegen import (
    generate_all,
    generate_quiet,
    generate_tactical,
    is_legal,
)
from keelback.engine.core.board.moves import MAX_MOVES
from keelback.engine.core.board.perft import PerftStack
from keelback.engine.core.board.play import advance
from keelback.engine.core.board.position import (
    Position,
    is_dead,
    is_tactical,
)
from keelback.engine.core.board.see import gains_at_least
from keelback.engine.core.board.sliders import bishop_attacks, rook_attacks
from keelback.engine.core.board.threats import find_threats, has_piece_in_danger
from keelback.engine.core.eval.pst import PHASE_OF_TYPE
from keelback.engine.core.eval.tables import ENDGAME, MIDDLEGAME, PIECE_VALUES
from keelback.engine.core.machine.jit import entry_point
from keelback.engine.core.machine.records import PAGE, U16, Array
from keelback.engine.core.params import EXCHANGE_VALUES
from keelback.engine.reference import piece_square

from support.boards import KIWIPETE, games
from support.commands import run_keelback


@entry_point
def generated(position: Position, moves: Array[U16]) -> int:
    return generate_all(position, moves)


@entry_point
def generated_in_stages(position: Position, moves: Array[U16]) -> int:
    count = generate_tactical(position, moves, 0)
    find_threats(position)
    return generate_quiet(position, moves, count)


@entry_point
def queen_attacks(square: int, blockers: int) -> int:
    return bishop_attacks(square, blockers) | rook_attacks(square, blockers)


@entry_point
def accepted(position: Position, moves: Array[U16]) -> int:
    count = 0
    for move in range(1 << 16):
        if is_legal(position, move):
            moves[count] = move
            count += 1
    return count


@entry_point
def facts(position: Position, move: int, threshold: int) -> int:
    wins = gains_at_least(position, move, threshold)
    return is_dead(position) + 2 * is_tactical(position, move) + 4 * wins


@entry_point
def is_threatened(position: Position) -> int:
    return has_piece_in_danger(position)


def moves_from(lister, position):
    moves = np.zeros(1 << 16, np.uint16)
    return sorted(moves[: lister(position, moves)].tolist())


def same_fields(first, second):
    names = set(Position.fields) - {"reversible_plies", "threats", "lesser_threats"}
    return all(np.array_equal(first.data[name], second.data[name]) for name in names)


def test_a_slider_sees_what_python_chess_says_past_every_set_of_blockers():
    lines = chess.BB_DIAG_ATTACKS, chess.BB_FILE_ATTACKS, chess.BB_RANK_ATTACKS
    for square in chess.SQUARES:
        for line in lines:
            reach = line[square][0]
            for blockers, seen in line[square].items():
                # Nothing off the line, or on the slider's own square, may matter.
                for extra in 0, ~reach & chess.BB_ALL:
                    attacks = queen_attacks(square, signed(blockers | extra))
                    assert attacks & reach == seen


@pytest.mark.parametrize(
    "fen",
    [
        "5r1k/8/8/8/8/8/4PPPP/4BKRB w G - 0 1",  # boxed in, but for swapping with the rook
        "6rk/8/8/8/8/8/4PP1P/4BKRB w G - 0 1",  # and the rook's square is attacked
        "3r3k/8/8/8/8/8/PPP5/RKB5 w A - 0 1",
        "2r4k/8/8/8/8/8/PP6/RK6 w A - 0 1",
        "3r3k/8/8/8/8/8/5PPP/R5KN w A - 0 1",  # attacked far from where the king stands
        "7k/8/8/8/8/8/1PPP4/rRKB4 w B - 0 1",  # the king stays, and the rook stops shielding it
    ],
)
def test_castling_from_tight_corners_in_chess960(fen):
    board = chess.Board(fen, chess960=True)
    legal = sorted(encode_move(board, move) for move in board.legal_moves)
    for lister in generated, generated_in_stages, accepted:
        assert moves_from(lister, position_of(board)) == legal


@given(games(min_plies=20))
@settings(max_examples=120)
def test_every_position_of_a_game_agrees_with_python_chess(game):
    board = game.root()
    position = position_of(board)
    for move in game.move_stack:
        advance(position, encode_move(board, move), Position())
        board.push(move)
        ours = [decode_move(move, board.chess960) for move in moves_from(generated, position)]
        assert sorted(map(str, ours)) == sorted(map(str, board.legal_moves)), board.fen()
        assert moves_from(generated_in_stages, position) == moves_from(generated, position)
        assert same_fields(position, position_of(board)), board.fen()
        assert position.checkers == signed(board.checkers_mask())
        ours = chess.SquareSet(board.occupied_co[board.turn] & ~board.kings)
        pinned = chess.SquareSet(square for square in ours if board.is_pinned(board.turn, square))
        assert position.pinned == signed(pinned.mask), board.fen()


@given(games())
@settings(max_examples=300)
def test_of_all_16_bit_numbers_only_the_legal_moves_are_accepted(board):
    legal = sorted(encode_move(board, move) for move in board.legal_moves)
    assert moves_from(accepted, position_of(board)) == legal


@given(games(max_plies=400))
def test_dead_positions_and_tactical_moves(board):
    for move in board.legal_moves:
        answer = facts(position_of(board), encode_move(board, move), 0)
        assert bool(answer & 1) == board.is_insufficient_material()
        assert bool(answer & 2) == (board.is_capture(move) or move.promotion == chess.QUEEN)


def exchange_value(board, origin, target):
    """Play the exchange out, the cheapest legal capturer first. A pawn stays a pawn."""
    board, victim = board.copy(stack=False), board.piece_type_at(target)
    board.push(chess.Move(origin, target))
    gain = EXCHANGE_VALUES[victim - 1] if victim else 0
    captures = board.generate_legal_moves(to_mask=chess.BB_SQUARES[target])
    if not (capturers := sorted(move.from_square for move in captures)):
        return gain
    cheapest = min(capturers, key=board.piece_type_at)
    return gain - max(exchange_value(board, cheapest, target), 0)


@given(games(min_plies=10))
def test_static_exchanges_match_playing_them_out(board):
    for move in board.legal_moves:
        if (number := encode_move(board, move)) >> 12 == 0:
            value = exchange_value(board, move.from_square, move.to_square)
            assert facts(position_of(board), number, value) & 4, (board.fen(), move)
            assert not facts(position_of(board), number, value + 1) & 4, (board.fen(), move)


@pytest.mark.parametrize(
    ("fen", "move", "value"),
    [
        ("7k/4P3/8/8/8/8/8/K7 w", "e7e8q", 1600 - 150),
        ("1r5k/4P3/8/8/8/8/8/K7 w", "e7e8q", -150),
        ("1r5k/4P3/8/8/8/8/8/K3R3 w", "e7e8q", 830 - 150),
        ("3r3k/4P3/8/8/8/8/8/K7 w", "e7d8n", 830 + 540 - 150),
        ("7k/8/8/3pP3/8/8/8/K7 w - d6", "e5d6", 150),
        ("7k/8/8/3pP3/8/8/3r4/K7 w - d6", "e5d6", 0),  # the rook sees through the pawn taken
        ("4k3/4n3/8/3p4/8/8/8/K2QR3 w", "d1d5", 150),  # the defender is pinned
        ("k7/8/2p5/3p4/4Q3/8/8/K7 w", "e4d5", 150 - 1600),  # but it may take along the pin
        ("4k3/8/2p5/3p4/4B3/8/8/K3R3 w", "e4d5", 150),  # a discovered check
        ("8/8/8/R2Nk3/8/8/8/K7 w", "d5f4", -540),  # which only the king can answer
    ],
)
def test_static_exchanges_of_promotions_en_passant_and_pins(fen, move, value):
    board = chess.Board(fen)
    number = encode_move(board, chess.Move.from_uci(move))
    assert [facts(position_of(board), number, value + more) & 4 for more in (0, 1)] == [4, 0]


@given(games())
def test_piece_square_score_is_the_tapered_sum_of_the_grids(board):
    early = late = phase = 0
    for square, piece in board.piece_map().items():
        kind, sign = piece.piece_type - 1, 1 if piece.color == board.turn else -1
        cell = chess.square_mirror(square) if piece.color == chess.WHITE else square
        early += sign * (PIECE_VALUES[kind][0] + MIDDLEGAME[kind][cell])
        late += sign * (PIECE_VALUES[kind][1] + ENDGAME[kind][cell])
        phase = min(phase + PHASE_OF_TYPE[kind], 24)
    assert piece_square.evaluate(board) == int((early * phase + late * (24 - phase)) / 24)


@given(games())
def test_a_piece_is_in_danger_when_python_chess_sees_a_cheaper_attacker(board):
    assume(not board.is_check())
    price = dict(zip(chess.PIECE_TYPES, (1, 3, 3, 5, 9, 99), strict=True))
    expected = any(
        price[board.piece_type_at(attacker)] < price[board.piece_type_at(square)]
        for square in chess.SquareSet(board.occupied_co[board.turn])
        for attacker in board.attackers(not board.turn, square)
    )
    assert is_threatened(position_of(board)) == expected


def test_an_en_passant_that_is_pinned_does_not_hide_a_repetition():
    board = chess.Board("8/2p5/8/KP5r/8/8/8/7k b - - 0 1")
    for move in ["c7c5", "a5a4", "h1g1", "a4a5", "g1h1"]:
        board.push_uci(move)
    assert board.is_repetition(2)
    assert earlier_keys(board)[0] == position_of(board).key


def test_the_move_list_holds_more_than_any_game_needs():
    board = chess.Board("Q4Qnk/2Q3pp/4Q3/1Q4Q1/3Q3Q/Q4Q2/2Q4Q/K3Q1Q1 w - - 0 1")
    assert 218 < perft(board, 1) == board.legal_moves.count() <= MAX_MOVES


@pytest.mark.parametrize(
    ("fen", "depth", "leaves"), [(chess.STARTING_FEN, 5, 4_865_609), (KIWIPETE, 4, 4_085_603)]
)
def test_well_known_perft_counts(fen, depth, leaves):
    assert perft(chess.Board(fen), depth) == leaves


@pytest.mark.parametrize("suite", ["standard.epd", "chess960.epd"])
def test_every_published_count_up_to_ten_million(shared_data, suite):
    path = shared_data / "perft" / suite
    counts = [
        int(part.split()[1])
        for line in path.read_text().splitlines()
        for part in line.split(";")[1:]
    ]
    wanted = sum(count <= 10_000_000 for count in counts)
    assert f"{wanted} of {wanted} counts are right" in run_keelback("perft", path).stdout


def test_no_list_of_moves_in_perft_lies_across_two_pages():
    for stack in [PerftStack() for _ in range(8)]:
        for level in stack.levels:
            assert level.moves.ctypes.data % PAGE + level.moves.nbytes <= PAGE
