"""Draws an explanation as an SVG picture, with the root at the top."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any
from xml.etree import ElementTree

from ..explanation import ALPHA, BETA, Explanation, Node

# All in pixels.
ROW = 100
HEADER = 66
GUTTER = 84  # on the left, for the names of the levels
MARGIN = 16
GAP = 6  # between neighbours
CHARACTER = 8  # a generous width for one character
SMALL_CHARACTER = 7
LEAF_HEIGHT = 26
CARD_HEIGHT = 38

MARKS = {"max": "▲", "min": "▼", "chance": "●", "leaf": ""}
LEVEL_NAMES = {"max": "MAX ▲", "min": "MIN ▼", "chance": "chance ●"}
STYLE = """
text { font: 13px system-ui, sans-serif; fill: #1f2a30; text-anchor: middle }
text.title { font-size: 16px; font-weight: 600 }
text.title, text.summary, text.level { text-anchor: start }
text.level { font-size: 12px; font-weight: 600; fill: #66747b }
text.value { font-weight: 600 }
text.small, text.move, text.reason { font-size: 11px }
text.small, text.summary { fill: #526067 }
text.move, text.reason { paint-order: stroke; stroke: #fff; stroke-width: 4px }
text.reason { fill: #b3261e; font-weight: 600 }
.band { fill: #f5f7f8 }
.edge { fill: none; stroke: #8d9aa0; stroke-width: 1.2 }
.node rect { stroke: #8d9aa0; fill: #fff }
.max rect { fill: #dcebfa } .min rect { fill: #fde9d2 } .chance rect { fill: #ebe2f7 }
.edge.best, .best rect { stroke: #1b7f4b; stroke-width: 2.6 }
.edge.cut, .cut rect { stroke: #cf9a96; stroke-dasharray: 4 3 }
.cut rect { fill: #fff } .cut text { fill: #8d9aa0; font-weight: 400 }
"""


@dataclass
class _Box:
    """A node's place in the picture."""

    node: Node
    state: str  # "best", "cut" or ""
    label: str  # on the edge from its parent
    lines: list[str]
    reason: str  # for the cut below it
    children: list["_Box"]
    x: float = 0
    marks: dict[str, Any] = field(default_factory=dict)

    @property
    def width(self) -> int:
        return max(LEAF_HEIGHT, max(map(len, self.lines)) * CHARACTER + 10)

    @property
    def height(self) -> int:
        return CARD_HEIGHT if len(self.lines) > 1 else LEAF_HEIGHT

    def walk(self, level: int = 0) -> Iterator[tuple["_Box", int]]:
        yield self, level
        for child in self.children:
            yield from child.walk(level + 1)


def tree_svg(explanation: Explanation, numbers: dict[int, int] | None = None) -> str:
    """`numbers` gets a number for the `id` of each node, which marks its parts of the picture."""
    root = _box(explanation, explanation.root, cut=False)
    right = _place(root, GUTTER)
    kinds: dict[int, set[str]] = defaultdict(set)
    for box, level in root.walk():
        if box.state != "cut" or explanation.total_leaves is not None:
            kinds[level].add(f"player {box.node.player}" if box.node.player else box.node.kind)
        if numbers is not None:
            box.marks = {"data-node": numbers.setdefault(id(box.node), len(numbers))}

    title = explanation.title
    if explanation.root.window:
        title += f". Under each value is the window [{ALPHA}, {BETA}]"
    title += f". {explanation.legend()}" if explanation.legend() else ""
    text_width = max(len(title) * (CHARACTER + 1), len(explanation.summary()) * SMALL_CHARACTER)
    width = round(max(right, MARGIN + text_width) + MARGIN)
    height = _y(len(kinds) - 1) + ROW // 2
    for box, _ in root.walk():
        box.x += (width - MARGIN - right) / 2

    svg = ElementTree.Element("svg", xmlns="http://www.w3.org/2000/svg", role="img")
    svg.attrib |= {"width": str(width), "height": str(height), "viewBox": f"0 0 {width} {height}"}
    _add(svg, "title", text=f"{explanation.title}. {explanation.summary()}")
    _add(svg, "style", text=STYLE)
    _add(svg, "rect", width=width, height=height, fill="#fff")
    _add(svg, "text", "title", title, x=MARGIN, y=28)
    _add(svg, "text", "summary", explanation.summary(), x=MARGIN, y=49)
    for level in kinds:
        _draw_level(svg, level, kinds[level], width)
    for box, level in root.walk():
        _draw_edges(svg, box, level)
    for box, level in root.walk():
        _draw_box(svg, explanation, box, level)
    ElementTree.indent(svg, space="")
    # Character references keep the picture intact whatever encoding it is written in.
    return ElementTree.tostring(svg).decode("ascii")


def _box(explanation: Explanation, node: Node, *, cut: bool) -> _Box:
    children = [_box(explanation, child, cut=cut) for child in node.children]
    if explanation.total_leaves is not None:
        children += [_box(explanation, branch, cut=True) for branch in node.cut]
    elif node.cut:
        # Chess positions have too many moves to draw each one that was not searched.
        children.append(_Box(node.cut[0], "cut", "", [f"{len(node.cut)} more"], "", []))

    lines = [f"{mark_of(node)} {explanation.value_text(node)}{'?' * node.is_free}".strip()]
    lines += filter(None, [explanation.window_text(node), explanation.visits_text(node)])
    label = node.name or (node.move if isinstance(node.move, str) else "")
    if node.probability is not None:
        label = f"{node.name} {float(node.probability):.3g}".strip()
    reason = f"cut: {explanation.cut_test(node)}" if node.cut else ""
    state = "cut" if cut else "best" if node.best else ""
    return _Box(node, state, label, lines, reason, children)


def mark_of(node: Node) -> str:
    return "" if node.player else MARKS[node.kind]


def _place(box: _Box, left: float) -> float:
    """Lay a subtree out from `left`, each parent over its children. Returns its right edge."""
    own_width = max(box.width, len(box.label) * CHARACTER, len(box.reason) * SMALL_CHARACTER) + GAP
    right = left
    for child in box.children:
        right = _place(child, right)
    if box.children:
        right += 2 * GAP  # sets one family apart from the next
    if (spare := own_width - (right - left)) > 0:
        for below, _ in box.walk():
            below.x += spare / 2
        right += spare
    middle = (box.children[0].x + box.children[-1].x) / 2 if box.children else left
    box.x = min(max(middle, left + own_width / 2), right - own_width / 2)
    return right


def _y(level: int) -> int:
    return HEADER + level * ROW + ROW // 2


def _draw_level(svg: ElementTree.Element, level: int, kinds: set[str], width: int) -> None:
    if level % 2 == 0:
        _add(svg, "rect", "band", y=_y(level) - ROW // 2, width=width, height=ROW)
    names = sorted(kind for kind in kinds if kind not in MARKS)
    names += [name for kind, name in LEVEL_NAMES.items() if kind in kinds]
    for row, name in enumerate(names or ["leaves"]):
        _add(svg, "text", "level", name, x=MARGIN, y=_y(level) + 4 + 15 * row)


def _draw_edges(svg: ElementTree.Element, box: _Box, level: int) -> None:
    top = _y(level) + box.height / 2
    for child in box.children:
        bottom = _y(level + 1) - child.height / 2
        bend = (top + bottom) / 2
        curve = f"M{box.x:g},{top:g} C{box.x:g},{bend:g} {child.x:g},{bend - 14:g}"
        _add(svg, "path", f"edge {child.state}", d=f"{curve} {child.x:g},{bottom:g}", **child.marks)


def _draw_box(svg: ElementTree.Element, explanation: Explanation, box: _Box, level: int) -> None:
    top = _y(level) - box.height / 2
    group = _add(svg, "g", f"node {box.node.kind} {box.state}", **box.marks)
    _add(group, "rect", x=box.x - box.width / 2, y=top, width=box.width, height=box.height, rx=6)
    _add(group, "text", "value", box.lines[0], x=box.x, y=top + 17)
    for line in box.lines[1:]:
        _add(group, "text", "small", line, x=box.x, y=top + 31)
    if box.label:
        _add(group, "text", "move", box.label, x=box.x, y=top - 6)
    if box.reason:
        _add(group, "text", "reason", box.reason, x=box.x, y=top + box.height + 15)
        _add(group, "title", text=f"Cut: {explanation.cut_reason(box.node)}.")


def _add(
    parent: ElementTree.Element, tag: str, classes: str = "", text: str = "", **attributes: object
) -> ElementTree.Element:
    element = ElementTree.SubElement(parent, tag, {k: str(v) for k, v in attributes.items()})
    if classes:
        element.set("class", classes.strip())
    element.text = text
    return element
