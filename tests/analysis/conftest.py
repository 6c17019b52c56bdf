import sys

import pytest

from keelback.__main__ import main


@pytest.fixture
def analyse(monkeypatch, capsys, tmp_path):
    """Runs the command in an empty folder, with `games` in games.pgn."""
    monkeypatch.chdir(tmp_path)

    def run(*words, games=None, status=0):
        if games is not None:
            (tmp_path / "games.pgn").write_bytes(
                games.encode() if isinstance(games, str) else games
            )
            words = ("games.pgn", *words)
        monkeypatch.setattr(sys, "argv", ["keelback", "analyse", "--depth", "4", *map(str, words)])
        assert main() == status
        return capsys.readouterr()

    return run


@pytest.fixture
def explain(monkeypatch, capsys):
    """Runs the command, and returns what it printed: on standard error if it must fail."""

    def run(*words, fails=False):
        monkeypatch.setattr(sys, "argv", ["keelback", "explain", *map(str, words)])
        assert main() == int(fails)
        return capsys.readouterr()[int(fails)]

    return run


@pytest.fixture(scope="module")
def browser(installed):
    chromium = installed("chromium")
    sync_api = pytest.importorskip("playwright.sync_api")
    with sync_api.sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium)
