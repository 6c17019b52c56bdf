"""Build a Keelback that needs no Python, for this system: `python tools/bundle.py`.

It needs `pip install ".[bundle]"`. The result is a folder in dist/, and an archive of it.
"""

import argparse
import os
import platform
import shutil
import subprocess
import sys
import tempfile
import tomllib
from pathlib import Path

from keelback.common.errors import KeelbackError
from keelback.common.version import VERSION
from keelback.engine.compiled.network import SHIPPED_NETWORK, load_network
from keelback.engine.core.machine.tunables import IS_TUNING_BUILD

ROOT = Path(__file__).resolve().parents[1]
# All kernels are compiled beforehand, so numba stays out. Plots and clusters need an installation.
LEFT_OUT = ["numba", "matplotlib", "dask", "distributed", "tkinter", "setuptools", "PIL", "yaml"]
LAUNCHER = """
import multiprocessing, os, sys
os.environ["KEELBACK_TUNING"] = "{is_tuning}"
multiprocessing.freeze_support()
if sys.argv[1:] == ["--reap"]:
    from keelback.runners.reaper import reap
    sys.exit(reap())
# Other engines must get the system's libraries, and so our own children must find ours afresh.
os.environ["PYINSTALLER_RESET_ENVIRONMENT"] = "1"
if sys.platform == "linux":
    os.environ["LD_LIBRARY_PATH"] = os.environ.get("LD_LIBRARY_PATH_ORIG", "")
from keelback.__main__ import main
sys.exit(main())
"""


def copy_package(target):
    """Returns the names of its modules."""
    settings = tomllib.loads((ROOT / "pyproject.toml").read_text())["tool"]["setuptools"]
    modules = []
    for package in settings["packages"]:
        parts = package.split(".")[1:]
        target.joinpath(*parts).mkdir()
        for pattern in "*.py", *settings["package-data"]["*"]:
            for path in set(ROOT.joinpath(*parts).glob(pattern)) - {ROOT / "setup.py"}:
                shutil.copy(path, target.joinpath(*parts))
                modules += [f"{package}.{path.stem}"] if path.suffix == ".py" else []
    return [name for name in modules if ".compiler." not in name and "__init__" not in name]


def build(work, one_file, eval_file):
    """Returns the file or folder that was made."""
    package = work / "keelback"
    modules = copy_package(package)
    if eval_file:
        load_network(eval_file)
        shutil.copy(eval_file, package / "engine" / "compiled" / SHIPPED_NETWORK.name)
    (work / "launcher.py").write_text(LAUNCHER.format(is_tuning=int(IS_TUNING_BUILD)))

    def run(*words):
        subprocess.run([sys.executable, "-B", "-m", *map(str, words)], cwd=work, check=True)

    run("keelback.engine.core.compiler.ship", "keelback.engine.core", "keelback.training")
    run(
        *("PyInstaller", "launcher.py", "--name", "keelback", "--log-level", "WARN"),
        "--onefile" if one_file else "--onedir",
        # The sources go in too: bitcode is found by their hash.
        *("--add-data", f"keelback{os.pathsep}keelback"),
        *(["--icon", ROOT / "docs" / "images" / "logo.ico"] if sys.platform == "win32" else []),
        *(f"--hidden-import={name}" for name in modules),
        *(f"--exclude-module={name}" for name in LEFT_OUT),
    )
    (made,) = (work / "dist").iterdir()
    return made


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--one-file", type=Path, metavar="NAME", help="which is slower to start")
    parser.add_argument("--eval-file", type=Path, metavar="FILE", help="a network to build in")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as work:
        made = build(Path(work), arguments.one_file, arguments.eval_file)
        if target := arguments.one_file:
            target = target.with_name(target.name.removesuffix(".exe") + made.suffix)
            print(shutil.copy(made, target))
            return
        name = f"keelback-{VERSION}-{platform.system()}-{platform.machine()}".lower()
        folder = Path("dist", name)
        shutil.rmtree(folder, ignore_errors=True)
        shutil.copytree(made, folder, symlinks=True)
    for extra in "LICENSE", "docs/images/logo.png", "docs/images/logo.bmp":
        shutil.copy(ROOT / extra, folder)
    print(shutil.make_archive(folder, "zip" if sys.platform == "win32" else "gztar", "dist", name))


if __name__ == "__main__":
    try:
        main()
    except (KeelbackError, subprocess.CalledProcessError, OSError) as error:
        sys.exit(f"bundle: {error}")
