"""From an engine's command, as typed, to a program that is ready to be measured."""

import asyncio
import os
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

from ..common.errors import KeelbackError
from . import reaper

DEBIAN_GAMES = "/usr/games"  # where Debian installs engines; it is often not on the PATH
WINDOWS_WORD = re.compile(r"""'([^']*)'(?!\S)|((?:"[^"]*"|[^\s"])+)""")


def find_program(command: str, arguments: str = "", folder: str = "") -> list[str]:
    """The program and its arguments. No shell is involved. `folder` is searched first."""
    if folder and not Path(folder).is_dir():
        raise KeelbackError(f"there is no folder {folder} for {command} to work in")
    # A path with spaces needs no second layer of quotes.
    is_path = any(os.path.lexists(Path(place, command)) for place in (folder, os.curdir))
    program, *rest = [command] if is_path and command else _split(command)
    rest += _split(arguments) if arguments else []
    if program == "keelback":
        # This very installation, whatever the PATH holds. -P keeps the user's files out of it.
        is_stand_alone = getattr(sys, "frozen", False)
        return [sys.executable, *([] if is_stand_alone else ["-P", "-m", "keelback"]), *rest]
    program = os.path.expanduser(program)  # noqa: PTH111 (Path would drop a leading ./)
    in_folder = shutil.which(Path(folder, program).absolute()) if folder else None
    for folders in (None, DEBIAN_GAMES, os.curdir):
        if found := in_folder or shutil.which(program, path=folders):
            return [str(Path(found).absolute()), *rest]
    if os.path.lexists(program):
        raise KeelbackError(f"the engine {program} is not an executable file")
    raise KeelbackError(f"cannot find the engine {program}")


async def warm_up(program: list[str], folder: str) -> None:
    """An edited or older Keelback has to compile, and would meanwhile play weakly."""
    command = [*(program[:-1] if program[-1] == "uci" else program), "warmup"]
    process = await asyncio.create_subprocess_exec(
        *command,
        cwd=folder or None,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        start_new_session=True,
        creationflags=reaper.CREATION_FLAGS,
    )
    reaper.watch(process.pid)
    try:
        output, _ = await process.communicate()
    finally:
        reaper.kill_and_forget(process.pid)
    if process.returncode:
        last_line = output.decode(errors="replace").strip().rpartition("\n")[2]
        raise KeelbackError(f"`{shlex.join(command)}` failed: {last_line}")


def _split(command: str) -> list[str]:
    try:
        words = _split_for_windows(command) if sys.platform == "win32" else shlex.split(command)
    except ValueError as error:
        raise KeelbackError(f"cannot read the engine command {command!r}: {error}") from error
    if not words:
        raise KeelbackError("the engine command is empty")
    return words


def _split_for_windows(command: str) -> list[str]:
    """Backslashes separate folders there, and a single quote within a word is an apostrophe."""
    if '"' in WINDOWS_WORD.sub("", command):
        raise ValueError("No closing quotation")
    return [quoted or word.replace('"', "") for quoted, word in WINDOWS_WORD.findall(command)]
