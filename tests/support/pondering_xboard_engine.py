"""An XBoard engine that has reported its pondering by the time its move is read."""

import sys

import chess


def play(board):
    move = min(board.legal_moves, key=chess.Move.uci)
    board.push(move)
    print(f"4 250 0 9 {move}\nmove {move}\n1 -250 0 1 0000\n 2. -300 0 5 0000")


board, is_forced = chess.Board(), False
for line in sys.stdin:
    match line.split():
        case ["protover", _]:
            print('feature myname="Eager" ping=1 setboard=1 usermove=1 done=1')
        case ["ping", number]:
            print("pong", number)
        case ["new"]:
            board, is_forced = chess.Board(), False
        case ["force"]:
            is_forced = True
        case ["setboard", *fen]:
            board.set_fen(" ".join(fen))
        case ["usermove", move]:
            board.push_xboard(move)
            if not is_forced:
                play(board)
        case ["go"]:
            is_forced = False
            play(board)
        case ["quit"]:
            break
    sys.stdout.flush()
