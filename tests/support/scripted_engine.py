"""A UCI engine that misbehaves to order, for the tests of matches and suites.

It mates in one if it can, and otherwise plays a move picked by a checksum of the position.
"""

import argparse
import os
import subprocess
import sys
import time
import zlib
from pathlib import Path

import chess

BAD_MOVES = {"illegal": "a1h7", "null": "0000", "none": "(none)", "escape": "\x1b[2J"}

parser = argparse.ArgumentParser()
parser.add_argument("--name", default="Scripted")
parser.add_argument("--fault", choices=["crash", "hang", "late", *BAD_MOVES])
parser.add_argument("--only-as", choices=["w", "b"], help="the colour that has the fault")
parser.add_argument("--score", default="cp 0")
parser.add_argument("--pv", help="to report, instead of the move")
parser.add_argument("--blind", action="store_true", help="never mate")
parser.add_argument("--gate", type=Path, help="from the third game on, wait for this file")
parser.add_argument("--child", action="store_true", help="start a child that never exits")
parser.add_argument("--log", type=Path, help="a folder for the input, in a file named by pid")
parser.add_argument("command", nargs="?")
settings = parser.parse_args()


def log(line, pid=None):
    if settings.log:
        with (settings.log / str(pid or os.getpid())).open("a") as file:
            print(line, file=file)


def mates(board, move):
    board.push(move)
    is_mate = board.is_checkmate()
    board.pop()
    return is_mate


def choose(board):
    moves = sorted(board.legal_moves, key=chess.Move.uci)
    mating = [move for move in moves if mates(board, move)]
    moves = [move for move in moves if (move in mating) != settings.blind] or moves
    return moves[zlib.crc32(board.epd().encode()) % len(moves)] if moves else None


def misbehave():
    if settings.fault == "crash":
        print('out of {memory} "again"', file=sys.stderr, flush=True)
        os._exit(3)
    if settings.fault in ("hang", "late"):
        log("asleep")
        time.sleep(600 if settings.fault == "hang" else 0.3)
    return BAD_MOVES.get(settings.fault)


def answer(board):
    is_faulty = settings.only_as in (None, "w" if board.turn else "b")
    move = choose(board)
    words = (is_faulty and misbehave()) or (move.uci() if move else "(none)")
    if move and words == move.uci():
        after = board.copy(stack=False)
        after.push(move)
        # Right about half of the time, against another of these engines.
        if (
            guess := choose(after)
            if board.fullmove_number % 2
            else next(iter(after.legal_moves), 0)
        ):
            words += f" ponder {guess}"
    print("info depth 2 score cp 777 lowerbound")
    counts = "nodes 9 seldepth 5 nps 70"
    print(f"info depth 3 multipv 1 score {settings.score} {counts} pv {settings.pv or move}")
    print("info depth 3 multipv 2 score cp -888\ninfo string score cp 999")
    print(f"bestmove {words}")


def set_up(words, chess960):
    moves_at = words.index("moves") if "moves" in words else len(words)
    fen = " ".join(words[2:moves_at]) or chess.STARTING_FEN
    board = chess.Board(fen, chess960=chess960)
    for move in words[moves_at + 1 :]:
        board.push_uci(move)
    return board


def main():
    board, chess960, pondering, games = chess.Board(), False, False, 0
    if settings.child:
        log("child", subprocess.Popen([sys.executable, "-c", "import time; time.sleep(600)"]).pid)
    for line in sys.stdin:
        log(line.strip())
        match words := line.split():
            case ["uci"]:
                print(f"id name {settings.name}")
                print("option name Hash type spin default 1 min 1 max 64")
                for switch in ("Ponder", "UCI_Chess960"):
                    print(f"option name {switch} type check default false")
                print("option name Own Book type check default true\nuciok")
            case ["isready"]:
                print("readyok")
            case ["ucinewgame"]:
                games += 1
                cores = getattr(os, "sched_getaffinity", lambda _: None)(0)
                log(f"in {Path.cwd().name} on {cores}")
                while settings.gate and games > 2 and not settings.gate.exists():
                    time.sleep(0.02)
            case ["setoption", "name", "UCI_Chess960", "value", value]:
                chess960 = value == "true"
            case ["position", *_]:
                board = set_up(words, chess960)
            case ["go", "ponder", *_]:
                pondering = True
            case ["go", *_]:
                answer(board)
            case ["stop" | "ponderhit"] if pondering:
                pondering = False
                answer(board)
            case ["quit"]:
                return
        sys.stdout.flush()


if settings.command:
    log(settings.command)
else:
    main()
