from hypothesis import given
from hypothesis import strategies as st

from keelback.runners.protocols.uci import _Answer

THINKING = b"info string no bestmove yet\r\ninfo depth 1 score cp 3 pv e2e4\n"
BESTMOVE = b"bestmove e2e4 ponder e7e5\r\n"
OUTPUT = THINKING + BESTMOVE + b"prompt> "


@given(st.sets(st.integers(1, len(OUTPUT) - 1)))
def test_an_answer_is_whole_with_its_bestmove_line_however_it_is_cut(cuts):
    answer, ends = _Answer(b"bestmove", None), sorted({*cuts, len(OUTPUT)})
    pieces = zip([0, *ends], ends, strict=False)
    whole_at = next(end for start, end in pieces if answer.add(OUTPUT[start:end]))
    assert whole_at == min(end for end in ends if end >= len(THINKING + BESTMOVE))
