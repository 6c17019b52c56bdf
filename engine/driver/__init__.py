"""What turns a searcher into a player: deepening, the clock, tablebases, skill and reports."""
