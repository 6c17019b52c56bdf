"""Reading users' text, writing their results, and showing progress."""

import os
import threading

import pytest
from xopen import xopen

from keelback import KeelbackError
from keelback.common import progress, textfile
from keelback.common.outputs import atomic_writer, check_outputs, write_atomically
from keelback.common.textfile import MAX_LINE_LENGTH, TextFile

LINES = ["Réti and Grünfeld", "", "1. e4"]
RUSSIAN = ['[White "Иванов"]', '[Black "Ботвинник"]', "", "1. e4 e5 2. Nf3 Nc6 3. Bb5 a6 *", ""]


@pytest.mark.parametrize("ending", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize(
    "encoding", ["utf-8", "utf-8-sig", "latin-1", "utf-16", "utf-16-le", "utf-16-be", "utf-32"]
)
def test_text_reads_alike_however_it_was_saved(tmp_path, encoding, ending):
    (tmp_path / "file").write_bytes(ending.join(LINES).encode(encoding))
    assert list(TextFile(tmp_path / "file")) == LINES


@pytest.mark.parametrize("line", ["1. e4 e5 ½-½", '[White "Tura 👩\u200d💻 ✅"]', "1. ♘f3 ⩲ ♞f6 ∞"])
def test_utf_8_is_never_taken_for_anything_else(tmp_path, line):
    (tmp_path / "file").write_bytes(line.encode())
    assert list(TextFile(tmp_path / "file")) == [line]


@pytest.mark.parametrize("games", [1, 2000])
def test_a_code_page_is_guessed_and_the_guess_is_named(tmp_path, capsys, games):
    (tmp_path / "file").write_bytes(
        "".join(f"{line}\n" for line in RUSSIAN * games).encode("cp1251")
    )
    assert list(TextFile(tmp_path / "file")) == RUSSIAN * games
    assert "read as cp1251" in capsys.readouterr().err


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16", "utf-16-be"])
@pytest.mark.parametrize("sample_bytes", range(400, 440, 4))
def test_a_file_longer_than_the_sample(tmp_path, monkeypatch, encoding, sample_bytes):
    monkeypatch.setattr(textfile, "SAMPLE_BYTES", sample_bytes)
    monkeypatch.setattr(textfile, "BLOCK_BYTES", 7)
    (tmp_path / "file").write_bytes("\r\n".join(RUSSIAN * 20 + LINES).encode(encoding))
    file = TextFile(tmp_path / "file")
    lines, shares = zip(*((line, file.share_read) for line in file), strict=True)
    assert list(lines) == RUSSIAN * 20 + LINES
    assert shares[0] < 0.2 and shares[-1] == 1


def test_a_change_of_encoding_after_the_sample_is_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(textfile, "SAMPLE_BYTES", 60)
    (tmp_path / "file").write_bytes(b"1. e4\n" * 10 + "Réti\n".encode("latin-1"))
    with pytest.raises(KeelbackError, match=r"after line 10 .* --encoding"):
        list(TextFile(tmp_path / "file"))
    assert list(TextFile(tmp_path / "file", "latin-1"))[-1] == "Réti"


@pytest.mark.parametrize("suffix", ["gz", "bz2", "xz", "zst"])
def test_a_compressed_file_is_read_and_a_damaged_one_refused(tmp_path, suffix):
    path = tmp_path / f"games.pgn.{suffix}"
    with xopen(path, "wb", threads=0) as file:
        file.write("\n".join(LINES).encode())
    assert list(TextFile(path)) == LINES
    whole = path.read_bytes()
    for damaged in whole[:-9], whole[:6] + bytes(byte ^ 255 for byte in whole[6:]):
        path.write_bytes(damaged)
        with pytest.raises(KeelbackError, match="cannot read"):
            list(TextFile(path))


@pytest.mark.skipif(not hasattr(os, "mkfifo"), reason="needs named pipes")
def test_a_pipe_is_read(tmp_path):
    os.mkfifo(tmp_path / "pipe")
    threading.Thread(target=(tmp_path / "pipe").write_bytes, args=[b"1. e4\n"], daemon=True).start()
    assert list(TextFile(tmp_path / "pipe")) == ["1. e4"]


@pytest.mark.parametrize(
    ("content", "complaint"),
    [(bytes(range(256)), "not text"), (b"\n" + b"x" * (MAX_LINE_LENGTH + 1), "line 2 is longer")],
    ids=["binary", "long line"],
)
def test_what_is_not_text_is_refused(tmp_path, content, complaint):
    (tmp_path / "file").write_bytes(content)
    with pytest.raises(KeelbackError, match=complaint):
        list(TextFile(tmp_path / "file"))


def test_folders_and_missing_files_are_refused(tmp_path):
    with pytest.raises(KeelbackError, match="is a folder"):
        TextFile(tmp_path)
    with pytest.raises(KeelbackError, match="cannot read"):
        TextFile(tmp_path / "missing")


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


@pytest.mark.parametrize(("interval", "lines"), [(0, 3), (3600, 0)])
def test_progress_in_a_log_is_a_line_now_and_then(monkeypatch, capsys, interval, lines):
    monkeypatch.setattr(progress, "LOG_INTERVAL", interval)
    with progress.progress_bar(200, "games", done=100) as bar:
        for _ in range(3):
            progress.advance(bar, text="level")
    shown = [line for line in capsys.readouterr().err.split("\n") if "level" in line]
    assert len(shown) == lines
    assert all(f"{done}/200 games" in line for done, line in enumerate(shown, 101))


@pytest.mark.parametrize("on_terminal", [False, True])
def test_slow_progress_still_reads_as_a_rate(monkeypatch, on_terminal):
    monkeypatch.setattr("sys.stderr.isatty", lambda: on_terminal)
    with progress.progress_bar(9, "games") as bar:
        line = bar.format_meter(**bar.format_dict | {"n": 1, "elapsed": 4})
    assert " ".join(line.split()).endswith("1/9 games, 0.25 games/s, 00:32 left")
