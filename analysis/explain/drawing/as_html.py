"""One page that steps through a search, a node at a time."""

import html
import json
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from importlib.resources import files
from string import Template

from ..explanation import Explanation, Node
from .as_svg import mark_of, tree_svg


@dataclass
class _Step:
    words: str
    here: list[Node]
    # What changes: each node that appears or is rewritten, with any new lines of text.
    lines: list[tuple[Node, list[str]]] = field(default_factory=list)
    cut_below: Node | None = None


def tree_html(explanation: Explanation) -> str:
    numbers: dict[int, int] = {}
    picture = tree_svg(explanation, numbers)
    steps = (
        _playouts(explanation) if explanation.playouts else _visit(explanation, explanation.root)
    )
    data = [
        {
            "words": step.words,
            "here": [numbers[id(node)] for node in step.here],
            "lines": {numbers[id(n)]: lines for n, lines in step.lines if id(n) in numbers},
            "cut": step.cut_below and numbers[id(step.cut_below)],
        }
        for step in steps
    ]
    data.append({"words": explanation.summary(), "here": [], "lines": {}, "cut": None})
    page = Template(files(__package__).joinpath("stepper.html").read_text(encoding="utf-8"))
    # With no "<" in it, no name can end the script element.
    steps_json = json.dumps(data).replace("<", "\\u003c")
    return page.substitute(title=html.escape(explanation.title), picture=picture, steps=steps_json)


def _name(node: Node) -> str:
    numbered = f"child {node.move}" if isinstance(node.move, int) else node.move
    return node.name or numbered or "the root"


def _visit(explanation: Explanation, node: Node) -> Iterator[_Step]:
    def showing(value: str) -> list[tuple[Node, list[str]]]:
        return [(node, [f"{mark_of(node)} {value}".strip()])]

    value, window = explanation.value_text(node), explanation.window_text(node)
    if not node.children:
        how = f"{node.nodes_hidden:,} nodes below give" if node.nodes_hidden else "Read"
        yield _Step(f"{how} {_name(node)}: {value}.", [node], showing(value))
        return
    chooser = f"player {node.player}" if node.player else node.kind.upper()
    task = "chance decides" if node.kind == "chance" else f"{chooser} chooses"
    within = f" The window is {window}." if window else ""
    yield _Step(f"Enter {_name(node)}, where {task}.{within}", [node], showing(""))
    so_far: list[float] = []
    for child in node.children:
        yield from _visit(explanation, child)
        is_last = child is node.children[-1]
        if child.value is not None and node.kind != "chance" and not is_last:
            so_far.append(child.value)
            best = replace(node, value=max(so_far), bound="lower")
            best = best if node.kind == "max" else replace(node, value=min(so_far), bound="upper")
            text = explanation.value_text(best)
            yield _Step(f"So far, {_name(node)} is worth {text}.", [node], showing(text))
    step = _Step(f"Leave {_name(node)}, which is worth {value}.", [node], showing(value))
    if node.cut:
        step.words, step.cut_below = f"Cut: {explanation.cut_reason(node)}. {step.words}", node
        step.lines += [(each, []) for branch in node.cut for each in _all_of(branch)]
    yield step


def _all_of(node: Node) -> list[Node]:
    return [node, *(each for child in node.children for each in _all_of(child))]


def _playouts(explanation: Explanation) -> Iterator[_Step]:
    visits: Counter[int] = Counter()
    totals: dict[int, float] = defaultdict(float)
    for number, playout in enumerate(explanation.playouts, 1):
        way, value = " ".join(map(_name, playout.path[1:])), explanation.number(playout.value)
        step = _Step(f"Playout {number} goes by {way}, and brings back {value}.", playout.path)
        for node in playout.path:
            visits[id(node)] += 1
            totals[id(node)] += playout.value
            now = replace(node, visits=visits[id(node)], is_proven=False)
            now.value = totals[id(node)] / visits[id(node)]
            mean = f"{mark_of(node)} {explanation.value_text(now)}".strip()
            step.lines.append((node, [mean, explanation.visits_text(now)]))
        yield step
