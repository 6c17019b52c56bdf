"""The comments on a move: a list of strings in chess 2.0, and a single string in chess 1.11."""

from typing import Any

import chess.pgn


def comments_of(node: chess.pgn.GameNode) -> list[str]:
    either: Any = node
    return list(filter(None, either.comments if hasattr(node, "comments") else [either.comment]))


def set_comments(node: chess.pgn.GameNode, comments: list[str]) -> None:
    either: Any = node
    kept = [comment.strip() for comment in comments if comment.strip()]
    if hasattr(node, "comments"):
        either.comments = kept
    else:
        either.comment = " ".join(kept)


def add_comment(node: chess.pgn.GameNode, comment: str) -> None:
    either: Any = node
    if not (comment := comment.strip()):
        return
    if hasattr(node, "comments"):
        either.comments.append(comment)
    else:
        either.comment = f"{either.comment} {comment}".lstrip()
