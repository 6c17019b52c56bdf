"""The HTML review, in a real browser."""

import chess
import pytest

from support.commands import run_keelback
from support.matches import play, scripted

sync_api = pytest.importorskip("playwright.sync_api")

MARKUP = "</script><img src=x onerror=alert(1)><!-- & $style"
GAMES = f"""[White "{MARKUP}"]
[Black "Défenseur \\"D\\""]
[Event "{MARKUP}"]

1. e4 {{ {MARKUP} [%clk 0:05:00] }} e5 ( 1... c5 ) 2. Bc4 Nc6 3. Qh5 Nf6 4. Qxf7# 1-0

[White "Second"]
[FEN "4k3/8/8/8/8/8/1p6/4K3 b - - 0 40"]

40... b1=Q+ *

[White "No moves"]

*
"""


@pytest.fixture(scope="module")
def browser(installed):
    with sync_api.sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=installed("chromium"))


@pytest.fixture(scope="module")
def review(tmp_path_factory):
    folder = tmp_path_factory.mktemp("review")
    (folder / "games.pgn").write_text(GAMES, encoding="utf-8")
    words = ["analyse", "games.pgn", "--depth", "4", "--html", "review.html"]
    run_keelback(*words, cwd=folder)
    return (folder / "review.html").as_uri()


@pytest.fixture
def page(browser, review):
    """Fails any test in which the page has an error, opens a dialogue or fetches anything."""
    page, events = browser.new_page(), []
    for event in ("pageerror", "dialog", "console"):
        page.on(event, lambda happening: events.append(happening))
    page.on("request", lambda request: events.append(request.url))
    page.goto(review)
    yield page
    page.close()
    assert events == [review]


def board_on(page):
    """The position, read back from where the pieces are drawn."""
    board = chess.BaseBoard.empty()
    drawn = page.eval_on_selector_all(
        "#board use", "all => all.map(u => [u.href.baseVal, u.x.baseVal.value, u.y.baseVal.value])"
    )
    for name, x, y in drawn:
        colour, kind = name[1:].split("-")
        piece = chess.Piece(chess.PIECE_NAMES.index(kind), colour == "white")
        board.set_piece_at(chess.square(x // 45, 7 - y // 45), piece)
    return board.board_fen()


def after(moves):
    board = chess.Board()
    for move in moves.split():
        board.push_san(move)
    return board.board_fen()


def test_the_keys_step_through_the_game(page):
    for key, moves in [
        ("ArrowLeft", ""),
        ("ArrowRight", "e4"),
        ("ArrowRight", "e4 e5"),
        ("ArrowLeft", "e4"),
        ("End", "e4 e5 Bc4 Nc6 Qh5 Nf6 Qxf7"),
        ("ArrowRight", "e4 e5 Bc4 Nc6 Qh5 Nf6 Qxf7"),
        ("Home", ""),
    ]:
        page.keyboard.press(key)
        assert board_on(page) == after(moves)
    page.keyboard.press("f")
    assert board_on(page) == chess.STARTING_BOARD_FEN[::-1]


def test_clicks_on_the_list_the_board_and_the_graph(page):
    page.click("#moves >> text=Bc4")
    assert board_on(page) == after("e4 e5 Bc4")
    page.click("#board", position={"x": 20, "y": 100})
    assert board_on(page) == after("e4 e5")
    width = page.locator("#graph").bounding_box()["width"]
    page.click("#graph", position={"x": width * 4 / 7, "y": 20})
    assert board_on(page) == after("e4 e5 Bc4 Nc6")
    assert page.inner_text("#moves .current").startswith("Nc6")


def test_a_blunder_shows_the_better_move_as_an_arrow(page):
    page.click("#moves >> text=Nf6??")
    assert "Blunder" in page.inner_text("#note")
    assert page.locator("#graph circle.blunder").count() == 1

    better = page.locator("#note .step").first
    san = better.inner_text().split()[-1]
    move = chess.Board(after("e4 e5 Bc4 Nc6 Qh5") + " b KQkq - 0 3").parse_san(san)
    tip = page.eval_on_selector(
        "#board .arrow",
        """arrow => {
            const placing = arrow.transform.baseVal.consolidate().matrix;
            const tip = arrow.points[3].matrixTransform(placing);
            return [Math.floor(tip.x / 45), 7 - Math.floor(tip.y / 45)];
        }""",
    )
    assert chess.square(*tip) == move.to_square
    better.click()
    assert board_on(page) == after(f"e4 e5 Bc4 Nc6 Qh5 {san}")


def test_names_and_comments_stay_text(page):
    assert page.locator("img").count() == 0
    for selector in ("title", "h1", "#details", "#summary", "option"):
        assert MARKUP in page.locator(selector).first.text_content()
    assert page.locator(".remark").all_inner_texts() == [MARKUP, "(1... c5)"]
    assert "Défenseur" in page.title()


def test_each_game_can_be_chosen(page):
    page.select_option("#games", index=1)
    page.click("#next")
    assert board_on(page) == "4k3/8/8/8/8/8/8/1q2K3"
    page.select_option("#games", index=2)
    page.click("#next-error")
    assert (page.title(), board_on(page)) == ("No moves vs Black", after(""))


def test_it_fits_a_phone(page):
    page.set_viewport_size({"width": 390, "height": 800})
    assert page.evaluate("document.documentElement.scrollWidth") == 390


def test_a_match_has_its_table_its_plot_and_its_games(browser, tmp_path):
    engines = [[scripted("--score", "cp 40"), f"name={MARKUP}"], scripted("--blind"), scripted()]
    flags = ["--games", 4, "--max-moves", 2, "--event", MARKUP, "--html", "match.html"]
    _, games, _ = play(tmp_path, engines, *flags)
    page, events = browser.new_page(), []
    for event in ("pageerror", "dialog", "console", "request"):
        page.on(event, lambda happening: events.append(happening))
    page.goto((tmp_path / "match.html").as_uri())
    assert page.title() == page.inner_text("#event h1") == MARKUP
    assert page.locator("#event tr").count() == 4
    assert "8 games" in page.text_content("#event svg")
    assert page.locator("#games option").count() == len(games) == 12
    page.click("#last")
    assert page.get_attribute("#board", "aria-label") == games[0].end().board().board_fen()
    assert "+0.40" in page.inner_text("#note h2")
    assert not page.is_visible("#next-error")
    assert len(events) == 1  # the page itself
