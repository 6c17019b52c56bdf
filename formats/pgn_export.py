"""Writing a game as the standard asks: in lines of under 80 characters, comments included."""

import re

import chess.pgn

COLUMNS = 79

_COMMENT_WORD = re.compile(r"\[%[^\[\]]{0,60}\]|\S+")  # a command such as [%clk 0:01:00] is one


class _Exporter(chess.pgn.StringExporter):
    def visit_header(self, tagname: str, tagvalue: str) -> None:
        self.found_headers = True
        escaped = tagvalue.replace("\\", "\\\\").replace('"', '\\"')  # chess 1.11 does not
        self.write_line(f'[{tagname} "{escaped}"]')

    def visit_comment(self, comment: str | list[str]) -> None:
        for text in filter(None, [comment] if isinstance(comment, str) else comment):
            whole = f"{{ {text} }} "
            if len(whole) <= COLUMNS and "\n" not in text:
                self.write_token(whole)
            else:
                self._write_wrapped(whole)
        self.force_movenumber = True

    def _write_wrapped(self, comment: str) -> None:
        for line in comment.split("\n"):
            self.flush_current_line()
            for word in _COMMENT_WORD.findall(line):
                if len(self.current_line) + len(word) >= COLUMNS:
                    self.flush_current_line()
                # Some readers would take the line for a tag, or pass over it.
                indent = " " if word[0] in "[%" and not self.current_line else ""
                self.current_line += f"{indent}{word} "


def game_text(game: chess.pgn.Game) -> str:
    """With the blank line that follows a game."""
    return game.accept(_Exporter(columns=COLUMNS)) + "\n\n"
