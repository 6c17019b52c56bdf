import io
import re

import chess
import chess.pgn
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from keelback import KeelbackError
from keelback.common.textfile import TextFile
from keelback.formats.comments import comments_of
from keelback.formats.pgn import MAX_NESTING, parse_game
from keelback.formats.pgn_export import game_text
from keelback.formats.pgn_games import split_games
from keelback.formats.words import NAGS

from support.matches import read_pgn

ITALIAN = "e2e4 e7e5 g1f3 b8c6 f1c4 f8c5 e1g1"
MOVES = "1. e4 e5 2. Nf3 Nc6 3. Bc4 Bc5 4. O-O"
GAME = f'[Event "A"]\n[Result "1/2-1/2"]\n\n{MOVES} 1/2-1/2\n'


def parse(text, **options):
    return [parse_game(game, **options) for game in split_games(text.split("\n"))]


def rewritten(text):
    """What would be written for a game, less its tags, and what would be said of it."""
    warnings = []
    (game,) = parse(text, warn=warnings.append)
    return " ".join(game_text(game).partition("\n\n")[2].split()), warnings


def main_line(game):
    return " ".join(move.uci() for move in game.mainline_moves())


@pytest.mark.parametrize(
    "text",
    [
        f"{GAME}\n{GAME}",
        GAME.replace("\n\n", "\n") * 2,
        GAME.replace("\n", " ").replace("  ", " ") + "\n" + GAME,
        f"My games of 2024\n=====\n\n{GAME}\nand a second one:\n{GAME}\nThe end",
        (GAME * 2).replace("\n", "\n\n\n").replace("3. ", "\n\n3. "),
        (GAME * 2).replace("\n", " \n\t"),
        (GAME * 2).replace("Nf3", "♘f3").replace("O-O", "o-o").replace("1/2-1/2", "½\u2013½"),
        (GAME * 2).replace("O-O", "0-0!? $14 +=").replace("Result", "RESULT").replace(". ", "."),
        (GAME * 2).replace("e5", 'e5 {Sf3\n\n[Site "x"]\n1. d4 1-0\n} ; Lb5 {\n(\n1... c5)'),
        f"{MOVES} 1/2-1/2\n{MOVES} 1/2-1/2",
    ],
)
def test_untidy_files_read_like_clean_ones(text):
    games = parse(text)
    assert [(main_line(game), game.headers["Result"]) for game in games] == [
        (ITALIAN, "1/2-1/2")
    ] * 2


def test_bare_lines_are_one_game_each():
    assert [main_line(game) for game in parse("Lines\n1. e4\ne5\n1.d4")] == ["e2e4 e7e5", "d2d4"]


@pytest.mark.parametrize(
    ("text", "complaint"),
    [
        ("1. e4 e5 2. Ke3", "illegal move 2. Ke3"),
        ("1. e4 e5\n\n2. KtxP", "cannot read the move KtxP"),
        ("1. P-K4 P-K4", "cannot read the move P-K4"),
        ("1. e4 e5 2. Castles Nc6", "cannot read the move Castles"),
        ("1. e4 e5 2. \u041af3", "cannot read the move \u041af3"),
        ("1. e4 e5 2. BxN", "illegal move 2. BxN"),
        ("1. e4 d5 2. c4 a6 3. PxP", "ambiguous move 3. PxP"),
        ("1. e4 e5 2. OO", "illegal move 2. OO"),
        ("1. e4 e5 ) 2. d4", "closes no variation"),
        ("1. e4 ( 1. d4 d5 *", "( and never closed"),
        ("1. e4 1-0 e5", "e5 comes after the result"),
        ('[Site "a"] [site "b"]\n1. e4', "two Site tags"),
        ("1. e4 " + "( 1. e4 " * (MAX_NESTING + 1), "nested over"),
        ("1. Nf3 a6 2. d4 a5 3. Nd2", "ambiguous move 3. Nd2"),
        ("1. e4 e5 2. Sf3", "cannot read the move Sf3"),
        ("1. e4 e5 2.nf3", "cannot read the move nf3"),
        ("1. e4 e9", "cannot read the move e9"),
        ("1. e4 -- 2. d4", "null move"),
        ("1. e4 {oops", "never closed"),
        ('[Variant "Atomic"]\n1. e4', "a game of Atomic"),
        ('[fen "8/8/8/8/8/8/8/K7 w - - 0 1"]\n1. Ka2', "Black has no king"),
        ('[FEN "8/8"]\n1. e4', "FEN tag is wrong"),
        ('[FEN "8/8\n1. e4', "cannot read the tag"),
    ],
)
def test_a_bad_game_has_its_cause_and_spares_its_neighbours(text, complaint):
    before, bad, after = split_games(f"{GAME}\n{text}\n\n{GAME}".split("\n"))
    assert bad.place == "game 2 (line 6)"
    with pytest.raises(KeelbackError, match=re.escape(complaint)):
        parse_game(bad)
    assert main_line(parse_game(before)) == main_line(parse_game(after)) == ITALIAN


def test_a_bad_word_is_named_with_its_line():
    with pytest.raises(KeelbackError, match=r"Sf3.*\(line 7\)"):
        parse('[Event "A"]\n\n1. e4 {one\n\ntwo}\n\ne5 2. Sf3\nNc6')


@pytest.mark.parametrize(
    ("written", "meant"),
    [
        ("4. BxN dxB", "Bxc6 dxc6"),
        ("4\x1e. Bxc6 dc", "Bxc6 dxc6"),
        ("4. B:c6 dc", "Bxc6 dxc6"),
        ("4. Bc6: bxc", "Bxc6 bxc6"),
        ("4. Bb5xc6, dc6", "Bxc6 dxc6"),
        ("4 \u2657\u00d7\u04416 d\u0445\u04416", "Bxc6 dxc6"),
        ("4. d4 ed 5. c4 dxc3 e.p.", "d4 exd4 c4 dxc3"),
        ("4. Pd4 PxP 5. c4 dc", "d4 exd4 c4 dxc3"),
        ("4. Ba4 b5 5. c4 Nf6 6. cb Ng8 7. ba Rb8 8. a7 h6 9. axb8(N)", "axb8=N"),
        ("4. Ba4 b5 5. c4 Nf6 6. cb Ng8 7. ba Rb8 8. a7 h6 9. ab=R", "axb8=R"),
        ("4. Ba4 b5 5. c4 Nf6 6. cb Ng8 7. ba Rb8 8. a7 h6 9. a8/Q", "a8=Q"),
        *(
            (f"4. {word} Nf6", "O-O Nf6")
            for word in ["OO", "00", "oo", "\u041e-\u041e", "0\u20130"]
        ),
    ],
)
def test_moves_that_are_plain_are_read(written, meant):
    (game,) = parse(f"1. e4 e5 2. Nf3 Nc6 3. Bb5 a6 {written} *")
    assert " ".join(node.san() for node in game.mainline()).endswith(meant)


@pytest.mark.parametrize("gap", [" ", ""])
@pytest.mark.parametrize(
    ("symbols", "nag"),
    [
        ("=", 10),
        ("∞ ~", 13),
        ("+= +/= ⩲", 14),
        ("=+ =/+ ⩱", 15),
        ("+/- ± +/\u2212", 16),
        ("-/+ ∓", 17),
        ("+- +\u2212 +\u2013", 18),
        ("-+", 19),
        ("+--", 20),
        ("--+", 21),
        ("□", 7),
        ("→", 40),
        ("=/∞", 44),
        ("N", 146),
    ],
)
def test_evaluation_symbols_become_nags(symbols, nag, gap):
    for symbol in symbols.split():
        text = f"1. e4{gap}{symbol} (1. d4{gap}{symbol}) e5 *"
        assert rewritten(text) == (f"1. e4 ${nag} ( 1. d4 ${nag} ) 1... e5 *", [])


@pytest.mark.parametrize(
    ("ending", "nags"),
    [("+", ""), ("++", ""), (" +", ""), ("+=", " $10"), ("++-", " $18"), ("+-", " $18")],
)
def test_a_check_is_told_from_a_symbol(ending, nags):
    assert rewritten(f"1. e4 f6 2. Qh5{ending} *") == (f"1. e4 f6 2. Qh5+{nags} *", [])


@pytest.mark.parametrize(
    ("text", "written"),
    [
        ("1. e4 ; best\ne5 *", "1. e4 { best } 1... e5 *"),
        ("1. e4 (; or {so}\n1. d4) *", "1. e4 ( { or (so) } 1. d4 ) *"),
        ('[Event "a"]\n; note\n[Site "b"]\n\n1. e4 *', "{ note } 1. e4 *"),
        ('[Event "a"]\n{a\nnote}\n[Site "b"]\n\n1. e4 *', "{ a note } 1. e4 *"),
        ('[Event "a"] ; note\n[Site "b"]\n\n1. e4 *', "{ note } 1. e4 *"),
        ('; note\n[Event "a"]\n\n1. e4 *', "{ note } 1. e4 *"),
        ("1. e4 *\n; after", "1. e4 { after } *"),
        (
            '1. e4 {a\n\n[Event "inside"]\n\n% b\n} e5 *',
            '1. e4 { a [Event "inside"] % b } 1... e5 *',
        ),
        (
            "1. e4 (⌓1. d4 1-0) Black resigns 1:0",
            "1. e4 { Black resigns } ( 1. d4 $142 { 1-0 } ) 1-0",
        ),
        ("[FEN 4k3/8/8/8/8/8/8/4K2R w K - 0 1]\n\n1. O-O ½", "1. O-O 1/2-1/2"),
    ],
)
def test_comments_and_tags_as_people_write_them(text, written):
    moves, warnings = rewritten(text)
    assert (moves.replace(" } {", ""), warnings) == (written, [])


@pytest.mark.parametrize(
    ("text", "written", "warning"),
    [
        ("1. e4 (1. Ke3 {no} e5) e5", "1. e4 { (1. Ke3 (no) e5) } 1... e5", "illegal move 1. Ke3"),
        ("1. e4 (1. d4 Sf6 (1... d5)) e5", "1. e4 ( 1. d4 { Sf6 (1... d5) } ) 1... e5", "Sf6"),
        ("(1. d4) 1. e4", "{ (1. d4) } 1. e4", "follows no move"),
        ("1. e4 e5 3. d4 d5 4. c4", "1. e4 e5 2. d4 d5 3. c4", "the number 3 stands at move 2"),
        ("1. e4+", "1. e4", "there is no check"),
    ],
)
def test_a_lesser_fault_is_named_and_spares_the_game(text, written, warning):
    moves, [said] = rewritten(f'[Event "a"]\n{text} *')
    assert moves == f"{written} *"
    assert warning in said


@pytest.mark.parametrize(
    ("variant", "chess960"),
    [
        *((name, False) for name in ("Odds Chess", "Standard", "From Position", "chess")),
        *((name, True) for name in ("Freestyle", "Fischer Random", "Chess 960", "fischerandom")),
    ],
)
def test_chess_by_any_name_is_read_and_keeps_its_tag(variant, chess960):
    (game,) = parse(f'[Variant "{variant}"]\n{MOVES}')
    assert (game.board().chess960, game.end().san()) == (chess960, "O-O")
    assert f'[Variant "{variant}"]' in game_text(game)


def test_long_comments_are_wrapped_under_80_columns():
    comment = "% of [%clk 0:01:00] [Event " * 30 + "\nand a second line"
    (game,) = parse(f'[White "a \\"b\\" \\\\"]\n1. e4 {{{comment}}} e5 *')
    assert game.headers["White"] == 'a "b" \\'
    text = game_text(game)
    assert max(map(len, text.splitlines())) < 80
    theirs = chess.pgn.read_game(io.StringIO(text))
    assert comments_of(theirs.next())[0].split() == comment.split()
    assert game_text(parse(text)[0]) == text


@settings(max_examples=400)
@given(
    st.one_of(
        st.from_regex(r"[a-hxKQRBNOo0-9=+#!?/$*(){};-]{1,5}", fullmatch=True),
        st.text(st.characters(categories=["L", "N", "S"]), min_size=1, max_size=6),
        st.sampled_from([*NAGS, "resigns", "1-0", "BxN", "00", "--", "e.p.", "7.", "2."]),
    ),
    st.integers(0, 17),
)
def test_any_word_among_the_moves_is_kept_or_named(word, place):
    words = "1. e4 e5 2. Nf3 ( 2. f4 exf4 ) Nc6 3. Bb5 a6 4. Bxc6 dxc6".split()  # noqa: SIM905

    def outcome(words):
        try:
            return rewritten('[Event "a"]\n' + " ".join(words))
        except KeelbackError as refusal:
            return None, [str(refusal)]

    plain, _ = outcome(words)
    written, messages = outcome([*words[:place], word, *words[place:]])
    # These add nothing: a right move number, an empty comment, and no result at the very end.
    is_idle = re.fullmatch(r"[1-5]\.?|[;*]|\{\}|\(\)|e\.p\.", word)
    assert messages or written != plain or is_idle
    if word.isalpha() and len(word) > 4:
        assert word in f"{written} {messages}"


def test_only_the_part_that_is_wanted_must_be_legal():
    (game,) = parse("1. e4 (1. Ke2) e5 2. Ke3 1-0", variations=False, plies=2)
    assert (main_line(game), game.headers["Result"]) == ("e2e4 e7e5", "1-0")


@settings(max_examples=25)
@given(st.randoms(use_true_random=True), st.integers(0, 959))
def test_whatever_python_chess_writes_reads_back(rng, start):
    game = chess.pgn.Game.from_board(chess.Board.from_chess960_pos(start))
    nodes = [game]
    for _ in range(60):
        node = rng.choice(nodes[-3:])
        if moves := list(node.board().legal_moves):
            comment = rng.choice(["", "1. e4 ( ; *", "[%clk 0:01:00]"])
            nodes.append(node.add_variation(rng.choice(moves), comment=comment))
    text = game.accept(chess.pgn.StringExporter(columns=40))
    assert [str(read) for read in parse(f"{text}\n\n{text}")] == [str(game)] * 2


@given(
    st.lists(st.sampled_from([*'{}();"\n*', "1.", " e4", " e5", "--", "[FEN ", '[A "b"]', "$1"]))
)
def test_any_jumble_is_a_game_or_a_refusal(pieces):
    for text in split_games("".join(pieces).split("\n")):
        try:
            assert parse_game(text).end().board().is_valid()
        except KeelbackError as refusal:
            assert str(refusal)


def test_real_files_read_as_python_chess_reads_them(shared_data):
    refusals = {"antichess-programfox": "Antichess", "anastasian-lewis": "null move 41... Z0"}
    for path in (shared_data / "pgn").glob("*.pgn"):
        for text, theirs in zip(split_games(TextFile(path)), read_pgn(path), strict=True):
            if path.stem in refusals:
                with pytest.raises(KeelbackError, match=refusals[path.stem]):
                    parse_game(text)
            else:
                assert str(parse_game(text)).split() == str(theirs).split()
