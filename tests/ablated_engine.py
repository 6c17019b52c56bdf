"""Keelback with groups of search techniques switched off, to measure what they are worth.

    keelback match --engine keelback --engine "python tests/ablated_engine.py EXTENSIONS" ...

The groups are at the top of engine/core/params.py.
"""

import functools
import sys

from keelback.__main__ import main
from keelback.engine import compiled
from keelback.engine.core import params

if __name__ == "__main__":
    groups = [word for word in sys.argv[1:] if word.isupper()]
    techniques = params.ALL_TECHNIQUES & ~sum(getattr(params, group) for group in groups)
    compiled.CompiledSearcher = functools.partial(compiled.CompiledSearcher, techniques)
    sys.argv = [word for word in sys.argv if word not in groups]
    sys.exit(main())
