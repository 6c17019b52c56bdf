"""The options and commands, as real clients use them."""

import os
import random
import re
import struct

import chess
import chess.engine
import chess.polyglot
import numpy as np
import psutil
import pytest

from keelback.engine.compiled.network import Network, save_network
from keelback.engine.core.eval.architecture import INPUTS, WIDTH_STEP
from keelback.engine.driver.skill import LOWEST_ELO

from support.commands import KEELBACK, PATIENCE, ROOT, run_keelback
from support.uci_client import notes

KIWIPETE = "r3k2r/p1ppqpb1/bn2pnp1/3PN3/1p2P3/2N2Q1p/PPPBBPPP/R3K2R w KQkq - 0 1"
QUEEN_UP = "rnb1kbnr/pppppppp/8/8/8/8/PPPPPPPP/RNBQKBNR w KQkq - 0 1"
MB = 1 << 20


def test_the_reference_lists_every_option(engine):
    reference = (ROOT / "docs" / "uci.md").read_text(encoding="utf-8")
    declared = [line for line in engine.sync("uci") if line.startswith("option name ")]
    names = [line.removeprefix("option name ").partition(" type ")[0] for line in declared]
    assert names
    assert [name for name in names if f"| `{name}` |" not in reference] == []


@pytest.mark.parametrize("algorithm", ["compiled", "alphabeta", "minimax"])
def test_each_algorithm_mates_and_counts(engine, algorithm):
    engine.set("Algorithm", algorithm)
    answer = engine.search("mate 2", "8/k1P5/2K5/8/8/8/8/8 w - - 0 1")
    assert (answer.move, answer.last["score"], answer.notes) == ("c7c8r", "mate 2", [])
    engine.send(f"position fen {KIWIPETE}", "go perft 3")
    assert engine.read_until("Nodes searched")[-1] == "Nodes searched: 97862"


def test_a_deep_perft_is_exact_and_can_be_stopped(engine):
    engine.send("position fen 8/2p5/3p4/KP5r/1R3p1k/8/4P1P1/8 w - - 0 1", "go perft 6")
    assert engine.read_until("Nodes searched")[-1] == "Nodes searched: 11030083"
    assert notes(engine.sync("go perft 15", "stop")) == ["perft was stopped"]


def test_go_mate_ends_when_there_is_no_mate(engine):
    assert engine.search("mate 1", "4k3/4p3/8/8/8/8/4P3/4K3 w - - 0 1").last["score"][:2] == "cp"


def test_eval_is_for_white_whoever_moves(engine):
    for turn in "wb":
        [line] = engine.sync(f"position fen {QUEEN_UP.replace(' w ', f' {turn} ')}", "eval")
        assert float(line.split()[2]) > 2


def test_help_names_the_commands(engine):
    assert any(line.split()[:2] == ["go", "perft"] for line in engine.sync("help"))


def test_commands_sent_during_a_search_wait_their_turn(engine):
    engine.send("go infinite", "setoption name Clear Hash", f"position fen {KIWIPETE}", "stop")
    engine.send("go depth 2")
    engine.answer().check_against(chess.Board())
    assert engine.answer().check_against(chess.Board(KIWIPETE)).last["depth"] == 2


def test_positions_that_share_moves_with_the_last_one(engine):
    rng, board = random.Random(1), chess.Board()
    for _ in range(100):
        for _ in range(min(rng.choice([0, 0, 1, 3]), len(board.move_stack))):
            board.pop()
        for _ in range(rng.randrange(4)):
            if not board.is_game_over():
                board.push(rng.choice(list(board.legal_moves)))
        moves = " ".join(move.uci() for move in board.move_stack)
        assert f"Fen: {board.fen()}" in engine.sync(f"position startpos moves {moves}", "d")


def test_an_overlong_position_is_refused(engine):
    engine.send("position startpos moves" + " b1c3 b8c6 c3b1 c6b8" * 60_000, "go depth 1")
    answer = engine.answer()
    assert "too long" in answer.notes[0]
    assert answer.move == "(none)"


def test_wdl_follows_the_score(engine):
    assert "wdl" not in engine.search("depth 4").last
    engine.set("UCI_ShowWDL", "true")
    wins, draws, losses = engine.search("depth 4", QUEEN_UP).last["wdl"]
    assert wins > 900
    assert wins + draws + losses == 1000


def test_clear_hash_makes_a_search_repeatable(engine):
    first = engine.search("depth 8", KIWIPETE).last["nodes"]
    assert engine.search("depth 8", KIWIPETE).last["nodes"] != first
    engine.sync("setoption name Clear Hash")
    assert engine.search("depth 8", KIWIPETE).last["nodes"] == first


def test_move_overhead_is_left_unspent(engine):
    engine.set("Move Overhead", 10_000)
    assert engine.search("wtime 10000 btime 10000 movestogo 1").last["depth"] < 14


@pytest.mark.parametrize(
    "options", [{"Skill Level": 0}, {"UCI_Elo": LOWEST_ELO, "UCI_LimitStrength": "true"}]
)
def test_weak_levels_vary_their_moves_and_report_the_one_played(engine, options):
    for name, value in options.items():
        engine.set(name, value)
    answers = [engine.search("wtime 600000 btime 600000") for _ in range(50)]
    assert len({answer.move for answer in answers}) > 2
    assert {info["multipv"] for answer in answers for info in answer.infos} == {1}


@pytest.fixture
def book(tmp_path):
    """Polyglot's format by hand: 1. a3 with weight 3, and 1. h3 with weight 2."""
    key = chess.polyglot.zobrist_hash(chess.Board())
    entries = [(chess.A2 << 6 | chess.A3, 3), (chess.H2 << 6 | chess.H3, 2)]
    path = tmp_path / "odd openings.bin"
    path.write_bytes(b"".join(struct.pack(">QHHI", key, *entry, 0) for entry in entries))
    return path


def test_book_moves_by_weight_or_the_best(engine, book):
    engine.set("BookFile", book)
    assert engine.search("depth 5").notes == []
    engine.set("OwnBook", "true")
    assert {engine.search("depth 5").move for _ in range(50)} == {"a2a3", "h2h3"}
    engine.set("Best Book Move", "true")
    assert {engine.search("depth 5").move for _ in range(20)} == {"a2a3"}
    assert engine.search("depth 5", moves="e2e4").last["depth"] == 5


def test_the_built_in_book_is_not_used_in_analysis(engine):
    engine.set("OwnBook", "true")
    assert engine.search("depth 5").notes[0].startswith("book move")
    assert engine.search("infinite\nstop").notes == []
    engine.set("UCI_AnalyseMode", "true")
    assert engine.search("depth 5").notes == []


def test_a_book_that_is_bad_or_has_gone_is_reported(engine, book):
    engine.set("OwnBook", "true")
    engine.set("BookFile", book)
    assert "missing.bin" in engine.set("BookFile", book.with_name("missing.bin"))[0]
    assert engine.search("depth 5").move in ("a2a3", "h2h3")
    book.unlink()
    assert book.name in engine.search("depth 5").notes[0]


def test_a_bad_network_leaves_the_current_evaluation(engine, tmp_path):
    before = engine.sync(f"position fen {KIWIPETE}", "eval")
    (tmp_path / "bad.nnue").write_bytes(b"not a network")
    [note] = engine.set("EvalFile", tmp_path / "bad.nnue")
    assert "bad.nnue" in note
    assert engine.sync("eval") == before


def test_evaluation_switches_between_the_tables_and_a_network_file(engine, tmp_path):
    hidden, output = (np.zeros((1, rows, WIDTH_STEP), "i2") for rows in (INPUTS + 1, 2))
    save_network(Network(hidden, output, np.zeros(1, "i4")), tmp_path / "indifferent.nnue")
    engine.set("Evaluation", "pst")
    engine.send(f"position fen {QUEEN_UP}")
    [tables] = engine.sync("eval")
    assert "once Evaluation is nnue" in engine.set("EvalFile", tmp_path / "indifferent.nnue")[0]
    assert engine.set("Evaluation", "nnue") == []
    assert engine.sync("eval") == ["Static evaluation: +0.00 for White (nnue, raw score 0)"]
    engine.set("Evaluation", "pst")
    assert engine.sync("eval") == [tables]


def test_the_debug_log_has_both_directions(engine, tmp_path):
    log = tmp_path / "log.txt"
    assert "cannot write" in engine.set("Debug Log File", tmp_path)[0]
    engine.set("Debug Log File", log)
    answer = engine.search("depth 2")
    engine.set("Debug Log File", "<empty>")
    engine.search("depth 3")
    lines = [line.split(" ", 1)[1] for line in log.read_text(encoding="utf-8").splitlines()]
    assert lines[-1 - lines[::-1].index(">> go depth 2") :][1 : len(answer.output) + 1] == [
        f"<< {line}" for line in answer.output
    ]
    assert (
        ">> go depth 3" not in lines[lines.index(f">> setoption name Debug Log File value {log}") :]
    )


def test_memory_is_flat_over_a_thousand_searches(engine):
    engine.set("Hash", 1)
    rng, board, sizes = random.Random(1), chess.Board(), []
    for search in range(1100):
        if board.is_game_over() or board.ply() > 60:
            board.reset()
            engine.send("ucinewgame")
        moves = " ".join(move.uci() for move in board.move_stack)
        engine.send(f"position startpos moves {moves}", "go nodes 1000 wtime 60000 btime 60000")
        engine.answer()
        board.push(rng.choice(list(board.legal_moves)))
        if search in (99, 1099):
            sizes.append(psutil.Process(engine.process.pid).memory_info().rss)
    assert sizes[1] - sizes[0] < 2 * MB
    assert sizes[1] < 301 * MB


def test_lichess_bot(process, tmp_path, caplog):
    """Its default options and its calls, with pondering both hit and missed."""
    options = {
        "Move Overhead": 100,
        "Threads": 4,
        "Hash": 512,
        "SyzygyPath": "./syzygy/",
        "UCI_ShowWDL": True,
    }
    board = chess.Board()
    with chess.engine.SimpleEngine.popen_uci(KEELBACK, timeout=PATIENCE, cwd=tmp_path) as bot:
        bot.configure(options)
        bot.send_opponent_information(opponent=chess.engine.Opponent("guest", None, 1500, False))
        limit = chess.engine.Limit(time=0.3)
        for turn in range(8):
            played = bot.play(board, limit, info=chess.engine.INFO_ALL, ponder=True, game="game")
            assert played.info["pv"][0] == played.move
            assert played.info["wdl"].relative.total() == 1000
            board.push(played.move)
            # Timed games differ from run to run: the reply may be forced, or there may be none.
            if board.is_game_over():
                break
            choose = max if turn % 2 == 0 else min
            board.push(choose(board.legal_moves, key=lambda move: move == played.ponder))
            if board.is_game_over():
                break
            clock = 0.001 if turn == 5 else 3
            limit = chess.engine.Limit(white_clock=clock, black_clock=3, white_inc=0, black_inc=0)
        bot.send_game_result(board, winner=chess.WHITE, game_ending="Black resigned")
        bot.ping()
        bot.quit()
        assert bot.returncode.result(PATIENCE) == 0
    assert [record.message for record in caplog.records] == []


def test_the_first_move_waits_for_no_library_that_reads_files_or_shows_progress(process):
    script = "setoption name OwnBook value true\nposition startpos moves h2h4\ngo depth 2\n"
    environment = os.environ | {"PYTHONPROFILEIMPORTTIME": "1"}
    done = run_keelback(input=script, env=environment)
    assert "bestmove" in done.stdout and "numpy" in done.stderr
    assert not re.search(r"\b(charset_normalizer|xopen|tqdm|numba)\b", done.stderr)


@pytest.mark.parametrize(
    "words",
    [
        "startpos joho",
        "joho startpos",
        f"fen {chess.STARTING_FEN} joho",
        f"fen {chess.Board().epd()} joho",
    ],
)
def test_position_skips_unknown_words(engine, words):
    assert notes(engine.sync(f"position {words} moves e2e4")) == ["position ignores joho"]
    assert "4P3/8/PPPP1PPP/RNBQKBNR b" in "".join(engine.sync("d"))


@pytest.mark.parametrize("words", ["startpos e2e4", f"startpos fen {KIWIPETE}", "joho"])
def test_position_skips_no_move_and_no_position(engine, words):
    assert "expected position startpos" in notes(engine.sync(f"position {words}"))[0]


def test_the_book_leaves_a_repetition_to_the_search(engine, tmp_path):
    zaitsev = "e4 e5 Nf3 Nc6 Bb5 a6 Ba4 Nf6 O-O Be7 Re1 b5 Bb3 d6 c3 O-O h3 Bb7 d4 Re8"
    sans = f"{zaitsev} Ng5 Rf8 Nf3 Re8 Ng5 Rf8 Nf3"
    (tmp_path / "game.pgn").write_text(sans)
    run_keelback("book", "build", "game.pgn", "book.bin", cwd=tmp_path)
    engine.set("OwnBook", "true")
    engine.set("BookFile", tmp_path / "book.bin")
    board = chess.Board()
    moves = [board.push_san(san).uci() for san in sans.split()]
    from_book = [
        bool(engine.search("depth 1", moves=" ".join(moves[:ply])).notes) for ply in range(20, 28)
    ]
    assert from_book == [True] * 2 + [False] * 6  # 12. Nf3 repeats the position after 10. d4


def test_a_large_table_is_in_memory_before_each_game(engine):
    engine.set("Hash", 600)
    for _ in range(2):
        engine.sync("ucinewgame")
        started = psutil.Process(engine.process.pid)  # on Windows, a launcher
        assert max(each.memory_info().rss for each in [started, *started.children()]) > 600 * MB
        engine.search("depth 1")
