"""From x86 Linux, check that another system counts the same bench: `python tools/other_systems.py`.

It needs micromamba, `pip install uv`, and for some systems these Debian packages:
wine wine64 qemu-user libc6-arm64-cross libstdc++6-arm64-cross
"""

import argparse
import os
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
OLDEST_PYTHON, NEWEST_PYTHON = "3.11", "3.15"
OLDEST_PACKAGES = ["numba==0.62.1", "llvmlite==0.45.1", "numpy==1.26.*", "chess==1.11.*"]


def run(*words, **options):
    return subprocess.run([*map(str, words)], check=True, stdin=subprocess.DEVNULL, **options)


def create_python(folder, version, platform="linux-64"):
    if not (folder / "conda-meta").exists():
        run(
            *("micromamba", "create", "-qy", "-c", "conda-forge", "-p", folder),
            *("--platform", platform, f"python={version}"),
        )


def install(site, version, platform, *packages):
    """Unlike pip, uv follows the other system's conditions on dependencies."""
    run(
        *(sys.executable, "-m", "uv", "pip", "install", "--quiet", "--target", site),
        *("--python-version", version, "--python-platform", platform, "--only-binary", "numba"),
        *("--reinstall-package", "keelback", *packages),
    )


def linux(folder, version, platform, processor, *packages):
    create_python(folder, version, platform)
    site = folder / "lib" / f"python{version}" / "site-packages"
    install(site, version, f"{processor}-manylinux_2_28", *packages)
    return folder / "bin" / f"python{version}"


# Each sets a system up in a folder, and returns the command that runs its Python.


def oldest(folder, package):
    return [linux(folder, OLDEST_PYTHON, "linux-64", "x86_64", package, *OLDEST_PACKAGES)]


def newest(folder, package):
    return [linux(folder, NEWEST_PYTHON, "linux-64", "x86_64", package)]


def no_avx2(folder, package):
    python = linux(folder, OLDEST_PYTHON, "linux-64", "x86_64", package)
    return ["qemu-x86_64", "-cpu", "Nehalem", python]


def arm(folder, package):
    python = linux(folder, "3.12", "linux-aarch64", "aarch64", package)
    return ["qemu-aarch64", "-cpu", "neoverse-n1", "-L", "/usr/aarch64-linux-gnu", python]


def wine(folder, package):
    base, venv = folder / "python", folder / "venv"
    create_python(base, OLDEST_PYTHON, "win-64")
    shutil.rmtree(base / "lib", ignore_errors=True)  # it clashes with Lib
    os.environ |= {
        "WINEPREFIX": str(folder / "prefix"),
        "WINEDEBUG": "-all",
        # numba aborts on Wine's own C library.
        "WINEDLLOVERRIDES": "mscoree,mshtml,winedbg.exe=;ucrtbase=n,b",
        "WINEPATH": f"Z:{base};Z:{base}/Library/bin".replace("/", "\\"),
    }
    if not venv.exists():
        run("wine", "winecfg", "-v", "win10")
        piped("wine", base / "python.exe", "-m", "venv", "--without-pip", venv)
    install(venv / "Lib" / "site-packages", OLDEST_PYTHON, "windows", package)
    return ["wine", venv / "Scripts" / "python.exe"]


SYSTEMS = {each.__name__.replace("_", "-"): each for each in (wine, arm, no_avx2, oldest, newest)}


def piped(*words, **options):
    """Print the output and return it. Under Wine, Python can use a pipe but not a file."""
    streams = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
    command, lines = [*map(str, words)], []
    with subprocess.Popen(command, text=True, errors="replace", **streams, **options) as process:
        process.stdin.close()
        for line in process.stdout:
            print(line, end="", flush=True)
            lines.append(line)
    if process.returncode:
        raise subprocess.CalledProcessError(process.returncode, command)
    return "".join(lines)


def check(system, folder, wheel, then):
    if not wheel:
        run(sys.executable, "-m", "uv", "build", "--quiet", "--wheel", "-o", folder, ROOT)
        wheel = max(folder.glob("keelback-*.whl"), key=os.path.getmtime)
    extras = "[test]" if "pytest" in then else "[bundle]" if then else ""
    python = SYSTEMS[system](folder / system, f"{wheel.resolve()}{extras}")
    os.environ["KEELBACK_CACHE_DIR"] = str(folder / system / "cache")
    counted = re.findall(r"(\d+) nodes", piped(*python, "-P", "-m", "keelback", "bench"))[-1]
    log = run("git", "log", "--format=%B", cwd=ROOT, capture_output=True, text=True).stdout
    if counted != (declared := re.search(r"(?m)^Bench: (\d+)", log)[1]):
        sys.exit(f"{system} counted {counted} nodes, but the last commit to say so has {declared}")
    if then:
        piped(*python, "-P", *then)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--folder", type=Path, help="to keep the system in, for the next run")
    parser.add_argument("--wheel", type=Path, help="default: build one")
    parser.add_argument("system", choices=SYSTEMS)
    parser.add_argument("then", nargs=argparse.REMAINDER, help="for its Python, as in -m pytest")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as temporary:
        folder = (arguments.folder or Path(temporary)).resolve()
        folder.mkdir(parents=True, exist_ok=True)
        check(arguments.system, folder, arguments.wheel, arguments.then)


if __name__ == "__main__":
    try:
        main()
    except (subprocess.CalledProcessError, OSError) as error:
        sys.exit(f"other_systems: {error}")
