"""The HTML review, in a real browser."""

import re

import chess
import pytest

from support.commands import run_keelback
from support.matches import play, scripted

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

[White "Long"]

1. e4! e5!! 2. Nf3 ( 2. f4! $16 ) d6 {"Nc3 Nc6 Nb1 Nb8 Na3 Nh6 Nb1 Ng8 " * 8} Ng5? Qxg5 *

[Variant "Chess960"]
[FEN "1r2k3/pppp4/8/8/8/8/PPPP4/1R2K3 w Bb - 0 1"]

1. O-O-O *
"""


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
    assert set(events) <= {review, "about:blank"}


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
    page.click("#graph", position={"x": width * 4 / 7, "y": 5})
    assert board_on(page) == after("e4 e5 Bc4 Nc6")
    assert page.inner_text("#moves .current").startswith("Nc6")


def test_a_blunder_shows_the_better_move_as_an_arrow(page):
    page.click("#moves >> text=Nf6??")
    assert "Blunder" in page.inner_text("#note")
    assert page.locator("#graph circle.blunder").count() == 1

    better = page.locator("#note .better .step").first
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


def test_a_line_on_the_board_has_its_own_heading_bar_and_way_back(page):
    page.click("#moves >> text=Nf6??")
    bar = page.get_attribute("#bar-white", "style")
    page.locator("#note .better .step").first.click()
    assert page.inner_text("#note h2").startswith("Better: 3...")
    assert "#1" not in page.inner_text("#note h2")
    assert page.get_attribute("#bar-white", "style") != bar
    page.click("text=Back to the game")
    page.click("#note .refutation .step")
    assert "Checkmate: White has won" in page.inner_text("#note")


def test_reloading_and_going_back_keep_the_game_move_and_side(page):
    def view():
        return page.input_value("#games"), page.title(), board_on(page)

    page.select_option("#games", index=3)
    for key in ("ArrowDown", "ArrowLeft", "f"):
        page.locator("#games").press(key)
    seen = view()
    assert seen[1] == "Long vs Black"
    page.reload()
    assert view() == seen
    page.goto("about:blank")
    page.go_back()
    assert view() == seen


def square_on(page, name):
    """With Black at the bottom."""
    box, square = page.locator("#board").bounding_box(), chess.parse_square(name)
    column, row = 7.5 - chess.square_file(square), chess.square_rank(square) + 0.5
    return box["x"] + box["width"] * column / 8, box["y"] + box["height"] * row / 8


def test_trying_again_by_clicks_and_by_dragging(page):
    page.click("#moves >> text=Nf6??")
    best = page.locator("#note .better .step").first.inner_text().split()[-1]
    page.click("#try-again")
    assert board_on(page) == after("e4 e5 Bc4 Nc6 Qh5")[::-1]
    assert not page.locator("#board .arrow").count()
    for start, end, answer in ("a7", "a6", "a6 is not it"), ("g8", "f6", "that was played"):
        page.mouse.click(*square_on(page, start))
        page.mouse.click(*square_on(page, end))
        assert answer in page.inner_text("#note")
    move = chess.Board(after("e4 e5 Bc4 Nc6 Qh5") + " b KQkq - 0 3").parse_san(best).uci()
    page.mouse.move(*square_on(page, move[:2]))
    page.mouse.down()
    page.mouse.move(*square_on(page, move[2:]))
    page.mouse.up()
    assert f"Yes: {best} is the better move" in page.inner_text("#note")


def test_the_players_own_marks_are_shown(page):
    page.select_option("#games", index=3)
    moves = page.inner_text("#moves")
    assert all(text in moves for text in ("e4!", "e5!!", "(2. f4! ±)", "Ng5?\n"))


def test_a_double_click_selects_the_move_under_it(page):
    page.select_option("#games", index=3)
    page.locator("#move-40").scroll_into_view_if_needed()
    page.dblclick("#move-40")
    assert page.get_attribute("#moves .current", "id") == "move-40"


def test_castling_in_chess960_shows_where_the_king_went(page):
    page.select_option("#games", index=4)
    page.click("#next")
    files = page.eval_on_selector_all(
        "#board .moved", "all => all.map(r => r.x.baseVal.value / 45)"
    )
    assert files == [4, 2]


def test_next_error_says_when_there_is_none(page):
    page.select_option("#games", index=2)
    page.click("#next-error")
    assert "no errors" in page.inner_text("#note")


def test_the_report_is_on_the_page(page):
    assert MARKUP in page.inner_text("#report")
    assert "2 to 10 minutes" in page.inner_text("#report")


@pytest.mark.parametrize(("width", "height"), [(390, 844), (844, 390), (915, 412)])
def test_it_fits_a_phone(page, width, height):
    page.set_viewport_size({"width": width, "height": height})
    page.click("#next-error")
    page.click("#moves >> text=Nf6??")
    assert page.evaluate("document.documentElement.scrollWidth") == width
    assert page.locator("#board").bounding_box()["height"] <= height
    assert page.eval_on_selector("#note", "note => note.scrollHeight <= note.clientHeight")
    for button in page.locator("nav button").all():
        button.click(trial=True, timeout=5000)  # fails if something covers it
    page.click("#first")
    dot = page.locator("#graph circle.blunder")
    dot.scroll_into_view_if_needed()
    box = dot.bounding_box()
    page.mouse.click(box["x"] - 12, box["y"] + 10)
    assert page.inner_text("#moves .current").startswith("Nf6??")


@pytest.mark.parametrize("scheme", ["light", "dark"])
@pytest.mark.parametrize("verdict", ["inaccuracy", "mistake", "blunder", "only"])
def test_a_selected_move_has_the_contrast_that_wcag_asks(page, scheme, verdict):
    def luminance(style):
        colour = page.eval_on_selector(".move.current", f"m => getComputedStyle(m).{style}")
        channels = [int(part) / 255 for part in re.findall(r"\d+", colour)]
        linear = [c / 12.92 if c < 0.04045 else ((c + 0.055) / 1.055) ** 2.4 for c in channels]
        return 0.2126 * linear[0] + 0.7152 * linear[1] + 0.0722 * linear[2]

    page.emulate_media(color_scheme=scheme)
    page.click("#next")
    page.eval_on_selector(".move.current", f"move => move.className = 'move current {verdict}'")
    darker, lighter = sorted(map(luminance, ["color", "backgroundColor"]))
    assert (lighter + 0.05) / (darker + 0.05) >= 4.5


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
