"""What goes wrong only on Windows. Most of it can be tried on any system."""

import multiprocessing
import os
import subprocess
import sys
from pathlib import Path

import pytest

from keelback import KeelbackError
from keelback.common.outputs import write_atomically
from keelback.runners.launch import _split_for_windows
from keelback.runners.workers.processes import _first_ready

from support.commands import KEELBACK, is_running, wait_until

only_on_windows = pytest.mark.skipif(sys.platform != "win32", reason="needs Windows")

FAMILY = """
import subprocess, sys, time
from keelback.runners import reaper
child = "import subprocess, sys; input(); p = subprocess.Popen([sys.executable, '-c', 'import time; time.sleep(600)']); print(p.pid, flush=True); p.wait()"
engine = subprocess.Popen([sys.executable, "-c", child], stdin=subprocess.PIPE, start_new_session=True, creationflags=reaper.CREATION_FLAGS)
reaper.watch(engine.pid)
engine.stdin.write(b"\\n"); engine.stdin.flush()
if input() == "kill":
    reaper.kill_and_forget(engine.pid)
    time.sleep(600)
import os; os._exit(0)
"""  # noqa: E501


@pytest.mark.parametrize(
    ("command", "words"),
    [
        (r"C:\Users\O'Neil\sf.exe --x", [r"C:\Users\O'Neil\sf.exe", "--x"]),
        (r'"C:\O' + r"'" + r'Neil x\sf.exe" a="b c"', [r"C:\O'Neil x\sf.exe", "a=b c"]),
        (r"'C:\My engines\sf.exe' D:\'90s\a", [r"C:\My engines\sf.exe", r"D:\'90s\a"]),
    ],
)
def test_an_apostrophe_in_a_command_is_no_quote(command, words):
    assert _split_for_windows(command) == words
    with pytest.raises(ValueError, match="closing"):
        _split_for_windows(f'{command} "x')


def test_any_number_of_workers_can_be_waited_for():
    pipes = [multiprocessing.Pipe() for _ in range(130)]
    pipes[-1][1].send("done")
    assert _first_ready([near for near, _ in pipes]).recv() == "done"


def test_an_output_is_kept_if_its_target_is_open_elsewhere(tmp_path, monkeypatch):
    def deny(*_):
        raise PermissionError(13, "Access is denied")

    target = tmp_path / "review.pgn"
    target.write_text("old")
    (tmp_path / "review-2.pgn").write_text("older")
    if sys.platform != "win32":
        monkeypatch.setattr(Path, "replace", deny)
    with target.open(), pytest.raises(KeelbackError, match=r"is in .*review-3\.pgn"):
        write_atomically(target, "new")
    assert sorted(path.read_text() for path in tmp_path.iterdir()) == ["new", "old", "older"]


@pytest.mark.parametrize("ending", ["kill", "die"])
def test_an_engine_ends_with_its_children(ending):
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-P", "-c", FAMILY], text=True, **pipes) as runner:
        grandchild = int(runner.stdout.readline())
        print(ending, file=runner.stdin, flush=True)
        wait_until(lambda: not is_running(grandchild))
        runner.kill()


@only_on_windows
def test_a_path_may_come_in_the_system_code_page(tmp_path):
    log = tmp_path / "Šach.log"
    script = f"setoption name Debug Log File value {log}\nisready\n".encode("mbcs")
    subprocess.run(KEELBACK, input=script, capture_output=True, check=True)
    assert log.exists()


def test_redirected_output_keeps_any_alphabet(tmp_path):
    (tmp_path / "a.pgn").write_text('[White "Таль"]\n\n1. e4 *\n', encoding="utf-8")
    command = [*KEELBACK, "analyse", tmp_path / "a.pgn", "--depth", "1"]
    plain = {name: value for name, value in os.environ.items() if name != "PYTHONIOENCODING"}
    assert "Таль" in subprocess.check_output(command, env=plain).decode("utf-8")
