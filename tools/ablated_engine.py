"""Keelback with groups of search techniques switched off, to measure what they are worth.

    keelback match --engine keelback --engine "python tools/ablated_engine.py EXTENSIONS" ...

The groups are those at the top of engine/core/params.py, and two more. Without CLOCK, the soft time
limit never stretches or shrinks. Without POLICY, Monte Carlo search finds all moves equally likely.
"""

import functools
import sys

from keelback.__main__ import main
from keelback.engine.core import params
from keelback.engine.driver import clock, searchers

if __name__ == "__main__":
    groups = {word for word in sys.argv[1:] if word.isupper()}
    sys.argv = [word for word in sys.argv if word not in groups]
    if "CLOCK" in groups:
        clock.Clock.note_iteration = lambda *_: None
    if "POLICY" in groups:
        searchers.MonteCarloSearcher.set_policy = lambda *_: None
    left_out = sum(getattr(params, group) for group in groups - {"CLOCK", "POLICY"})
    techniques = params.ALL_TECHNIQUES & ~left_out
    searchers.CompiledSearcher = functools.partial(searchers.CompiledSearcher, techniques)
    sys.exit(main())
