"""A match's result: for a progress line, for a reader, and as JSON."""

import math
from typing import Any

from ...common.table import format_table
from ...runners.running_engine import Cause
from ..stats.elo import Estimate, estimate
from ..stats.ratings import Rating, fit_ratings
from .match import Match
from .standings import Score

JSON_VERSION = 1


def brief(match: Match) -> str:
    totals = match.standings.totals
    if len(totals) > 2:
        ranking = match.standings.ranking()
        return ", ".join(f"{match.names[engine]} {_points(totals[engine])}" for engine in ranking)
    text = f"{_record(totals[0])}, Elo {_elo(estimate(totals[0].pairs))}"
    return f"{text}, LLR {match.llr:.2f}" if match.settings.sprt else text


def summary(match: Match) -> str:
    if len(match.names) == 2:
        return "\n".join([*head_to_head(match), *conduct(match)])
    return "\n".join([format_table(cross_table(match), left_columns=2), "", *conduct(match)])


def conduct(match: Match) -> list[str]:
    forfeits = [
        f"{name}: " + ", ".join(f"{count} {cause}" for cause, count in sorted(causes.items()))
        for name, causes in zip(match.names, match.standings.forfeits, strict=True)
        if causes
    ]
    lines = [f"Forfeits  {'; '.join(forfeits) or 'none'}"]
    counts = zip(match.names, match.standings.warnings, strict=True)
    if warnings := [f"{name}: {count}" for name, count in counts if count]:
        lines.append(f"Warnings  {'; '.join(warnings)}")
    if overhead := _overhead(match):
        lines.append(
            f"Overhead  {overhead['between_moves_ms']:.2f} ms between moves,"
            f" {overhead['cpu_ms_per_move']:.2f} ms of the runner's CPU a move"
        )
    return lines


def to_json(match: Match) -> dict[str, Any]:
    standings, sprt = match.standings, match.settings.sprt
    return {
        "version": JSON_VERSION,
        "finished": match.is_over,
        "games": len(standings.finished),
        **_score_json(standings.totals[0]),
        "sprt": sprt and {"llr": match.llr, "bounds": sprt.bounds, "accepted": match.accepted},
        "engines": [
            {
                "name": match.names[engine],
                **_score_json(standings.totals[engine]),
                "rating": rating.elo,
                "rating_margin": rating.margin,
                "forfeits": {cause: standings.forfeits[engine][cause] for cause in Cause},
                "warnings": standings.warnings[engine],
            }
            for engine, rating in enumerate(_ratings(match))
        ],
        "pairings": [
            {
                "engine": match.names[first],
                "opponent": match.names[second],
                **_score_json(standings.against[first, second]),
            }
            for first, second in standings.pairings
        ],
        "overhead": _overhead(match),
        "settings": match.settings.to_json(),
    }


def head_to_head(match: Match) -> list[str]:
    score = match.standings.totals[0]
    result = estimate(score.pairs)
    lines = [
        " against ".join(match.names),
        f"Games     {score.games} ({_record(score)}), {_share(score)}",
        f"Pairs     {score.pairs} scored 0, 0.5, 1, 1.5 and 2 points",
        f"Elo       {_elo(result)}",
    ]
    if result and result.los is not None:
        lines[-1] += f" (95%: {result.low:+.1f} to {result.high:+.1f})"
        lines.append(f"nElo      {result.normalized_elo:+.1f} +/- {result.normalized_margin:.1f}")
        lines.append(f"LOS       {result.los:.1%}")
    if sprt := match.settings.sprt:
        lower, upper = sprt.bounds
        outcome = {"H1": "passed: H1 accepted", "H0": "failed: H0 accepted", None: "undecided"}
        lines.append(
            f"SPRT      [{sprt.elo0:g}, {sprt.elo1:g}] {sprt.model}, LLR {match.llr:.2f}"
            f" ({lower:.2f}, {upper:.2f}), {outcome[match.accepted]}"
        )
    return lines


def cross_table(match: Match) -> list[list[str]]:
    standings, ratings = match.standings, _ratings(match)
    order = sorted(range(len(ratings)), key=lambda engine: -ratings[engine].elo)
    places = [str(place) for place in range(1, len(order) + 1)]
    rows = [["", "Engine", "Elo", "+/-", "nElo", "Points", "Score", *places]]
    for place, engine in zip(places, order, strict=True):
        rating, total = ratings[engine], standings.totals[engine]
        meetings = [standings.against.get((engine, opponent)) for opponent in order]
        rows.append(
            [place, match.names[engine], f"{rating.elo:+.0f}", f"{rating.margin:.0f}"]
            + [_normalized(total), _points(total), _share(total)]
            + [_record(meeting) if meeting else "-" for meeting in meetings]
        )
    return rows


def _ratings(match: Match) -> list[Rating]:
    standings = match.standings
    results = {pairing: standings.against[pairing].pairs for pairing in standings.pairings}
    return fit_ratings(len(match.names), results)


def _overhead(match: Match) -> dict[str, float] | None:
    standings = match.standings
    if not standings.plies:
        return None
    return {
        "moves": standings.plies,
        "between_moves_ms": 1000 * standings.idle_seconds / standings.plies,
        "cpu_ms_per_move": 1000 * standings.cpu_seconds / standings.plies,
    }


def _score_json(score: Score) -> dict[str, Any]:
    result = estimate(score.pairs) or Estimate(math.nan)
    figures = {
        "elo": result.elo,
        "elo_margin": result.margin,
        "elo_low": result.low,
        "elo_high": result.high,
        "normalized_elo": result.normalized_elo,
        "normalized_elo_margin": result.normalized_margin,
        "los": result.los,
    }
    return {
        "wins": score.wins,
        "draws": score.draws,
        "losses": score.losses,
        "pentanomial": score.pairs,
        # JSON has no infinity.
        **{name: value if _is_finite(value) else None for name, value in figures.items()},
    }


def _is_finite(value: float | None) -> bool:
    return value is not None and math.isfinite(value)


def _elo(result: Estimate | None) -> str:
    if not result:
        return "unknown"
    return f"{result.elo:+.1f}" + (f" +/- {result.margin:.1f}" if _is_finite(result.margin) else "")


def _normalized(score: Score) -> str:
    result = estimate(score.pairs)
    return "-" if not result or result.normalized_elo is None else f"{result.normalized_elo:+.0f}"


def _record(score: Score) -> str:
    return f"+{score.wins} ={score.draws} -{score.losses}"


def _points(score: Score) -> str:
    return f"{score.points:.10g}/{score.games}"


def _share(score: Score) -> str:
    return f"{score.points / score.games:.1%}" if score.games else "-"
