"""Reading users' text, writing their results, and showing progress."""

import gzip
import io

import pytest

from keelback import KeelbackError
from keelback.common.outputs import atomic_writer, check_outputs, write_atomically
from keelback.common.progress import Progress
from keelback.common.textfile import MAX_LINE_LENGTH, read_lines

LINES = ["Réti and Grünfeld", "", "1. e4"]


@pytest.mark.parametrize("ending", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize(
    "encoding", ["utf-8", "utf-8-sig", "latin-1", "utf-16", "utf-16-le", "utf-16-be", "utf-32"]
)
def test_text_reads_alike_however_it_was_saved(tmp_path, encoding, ending):
    (tmp_path / "file").write_bytes(ending.join(LINES).encode(encoding))
    assert list(read_lines(tmp_path / "file")) == LINES


def test_joined_files_may_differ_in_encoding(tmp_path):
    (tmp_path / "file").write_bytes("é\n".encode("latin-1") + "♞\n".encode("utf-8-sig"))
    assert list(read_lines(tmp_path / "file")) == ["é", "♞"]


@pytest.mark.parametrize(
    ("content", "complaint"),
    [
        (bytes(range(256)), "binary file"),
        (gzip.compress(b"1. e4"), "gzip archive"),
        (b"\n" + b"x" * (MAX_LINE_LENGTH + 1), "line 2 is longer"),
    ],
    ids=["binary", "gzip", "long line"],
)
def test_what_is_not_text_is_refused(tmp_path, content, complaint):
    (tmp_path / "file").write_bytes(content)
    with pytest.raises(KeelbackError, match=complaint):
        list(read_lines(tmp_path / "file"))


def test_folders_and_missing_files_are_refused(tmp_path):
    with pytest.raises(KeelbackError, match="is a folder"):
        read_lines(tmp_path)
    with pytest.raises(KeelbackError, match="cannot read"):
        read_lines(tmp_path / "missing")


def test_an_interrupted_write_leaves_the_old_file(tmp_path):
    path = tmp_path / "result"
    write_atomically(path, "old é")
    with pytest.raises(KeyboardInterrupt), atomic_writer(path) as file:
        file.write(b"new")
        raise KeyboardInterrupt
    assert list(tmp_path.iterdir()) == [path]
    assert path.read_text(encoding="utf-8") == "old é"


def test_an_input_is_never_an_output_under_any_name(tmp_path):
    source, alias = tmp_path / "games", tmp_path / "alias"
    source.write_text("1. e4")
    alias.hardlink_to(source)
    with pytest.raises(KeelbackError, match="also an input"):
        check_outputs([alias], inputs=[source], overwrite=True)
    with pytest.raises(KeelbackError, match="already exists"):
        check_outputs([alias])
    check_outputs([alias, None], overwrite=True)


def test_progress_in_a_log_is_sparse_and_counts_only_this_runs_rate():
    log = io.StringIO()
    seconds = iter(range(100))
    with Progress(200, "games", done=100, stream=log, clock=lambda: next(seconds)) as progress:
        for _ in range(25):
            progress.advance(text="level")
    assert log.getvalue().splitlines() == [
        "110/200 games, 1/s, 1:30 left, level",
        "120/200 games, 1/s, 1:20 left, level",
    ]


def test_progress_on_a_terminal_is_one_line_that_makes_way_for_notes():
    terminal = io.StringIO()
    terminal.isatty = lambda: True
    seconds = iter(range(100))
    with Progress(None, "games", stream=terminal, clock=lambda: next(seconds)) as progress:
        progress.advance()
        progress.note("hello")
        progress.advance()
    blank = f"\r{' ' * 12}\r"
    assert terminal.getvalue() == f"\r1 games, 1/s\r{blank}hello\n\r2 games, 1/s\r{blank}"
