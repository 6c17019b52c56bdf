"""Compiles the core while the package is built. All other settings are in pyproject.toml."""

import subprocess
import sys
from pathlib import Path

from setuptools import setup
from setuptools.command.build_py import build_py


class BuildWithBitcode(build_py):
    def find_package_modules(self, package: str, folder: str) -> list[tuple[str, str, str]]:
        """The repository root is the package, but this file is no part of it."""
        modules = super().find_package_modules(package, folder)
        return [each for each in modules if each[:2] != ("keelback", "setup")]

    def run(self) -> None:
        for source in Path(self.build_lib).rglob("*.py"):  # an earlier build's may since have gone
            source.unlink()
        super().run()
        if not self.editable_mode:  # a checkout compiles whenever it has been edited
            ship = ["-m", "keelback.engine.core.compiler.ship", "keelback.engine.core"]
            subprocess.run([sys.executable, "-B", *ship], cwd=self.build_lib, check=True)


setup(cmdclass={"build_py": BuildWithBitcode})
