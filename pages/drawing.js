// Draws the board and the graph.
// Whatever came from the PGN goes in through textContent, so it is never read as markup.
"use strict";

const SQUARE = 45; // the size that the pieces are drawn at
const GRAPH = { inset: 9, dot: 5, reach: 22 }; // pixels; a tap within reach of a dot is on it
const PIECES = { p: "pawn", n: "knight", b: "bishop", r: "rook", q: "queen", k: "king" };

const byId = (id) => document.getElementById(id);

function add(parent, tag, attributes = {}, text = "") {
  const element = document.createElementNS(parent.namespaceURI, tag);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  element.textContent = text;
  return parent.appendChild(element);
}

function emptied(id) {
  byId(id).replaceChildren();
  return byId(id);
}

// The board

function corner(square) {
  const [file, rank] = [square % 8, Math.floor(square / 8)];
  return { x: SQUARE * (flipped ? 7 - file : file), y: SQUARE * (flipped ? rank : 7 - rank) };
}

function squareAt({ clientX, clientY }) {
  const { left, top, width } = byId("board").getBoundingClientRect();
  const [column, row] = [clientX - left, clientY - top].map((pixels) => Math.floor((8 * pixels) / width));
  if (Math.min(column, row) < 0 || Math.max(column, row) > 7) return null;
  return flipped ? 8 * row + 7 - column : 8 * (7 - row) + column;
}

function drawBoard(position) {
  const board = emptied("board");
  board.setAttribute("aria-label", position.fen);
  const size = { width: SQUARE, height: SQUARE };
  for (let square = 0; square < 64; square++) {
    const shade = (square + Math.floor(square / 8)) % 2 ? "light" : "dark";
    add(board, "rect", { ...corner(square), ...size, class: shade });
  }
  for (const square of position.squares) {
    add(board, "rect", { ...corner(square), ...size, class: "moved" });
  }
  drawCoordinates(board);
  drawPieces(board, position.fen);
  if (position.better) drawArrow(board, ...position.better.line[0].squares);
  if (position.badge) drawBadge(board, position);
  for (const { x, y } of (position.targets ?? []).map(corner)) {
    add(board, "circle", { cx: x + SQUARE / 2, cy: y + SQUARE / 2, r: 6, class: "target" });
  }
}

function drawCoordinates(board) {
  for (let index = 0; index < 8; index++) {
    const file = { x: corner(index).x + SQUARE - 6, y: 8 * SQUARE - 2, class: "coordinate" };
    add(board, "text", file, "abcdefgh"[index]);
    add(board, "text", { x: 2, y: corner(8 * index).y + 8, class: "coordinate" }, index + 1);
  }
}

function drawPieces(board, fen) {
  const ranks = fen.replace(/\d/g, (count) => ".".repeat(count)).split("/");
  [...ranks.reverse().join("")].forEach((letter, square) => {
    if (letter === ".") return;
    const colour = letter === letter.toUpperCase() ? "white" : "black";
    add(board, "use", { ...corner(square), href: `#${colour}-${PIECES[letter.toLowerCase()]}` });
  });
}

function drawArrow(board, from, to) {
  const [start, end] = [corner(from), corner(to)];
  const tip = Math.hypot(end.x - start.x, end.y - start.y);
  const degrees = (Math.atan2(end.y - start.y, end.x - start.x) * 180) / Math.PI;
  const neck = tip - 17;
  add(board, "polygon", {
    class: "arrow",
    points: `8,-4 ${neck},-4 ${neck},-11 ${tip},0 ${neck},11 ${neck},4 8,4`,
    transform: `translate(${start.x + SQUARE / 2} ${start.y + SQUARE / 2}) rotate(${degrees})`,
  });
}

function drawBadge(board, position) {
  const { x, y } = corner(position.squares[1]);
  const [cx, cy] = [x + SQUARE - 9, y + 9];
  add(board, "circle", { cx, cy, r: 8, class: `badge ${position.kind}` });
  add(board, "text", { x: cx, y: cy + 3.5, class: "mark" }, position.badge);
}

// The graph

function graphPoints() {
  const [{ clientWidth: width, clientHeight: height }, { inset }] = [byId("graph"), GRAPH];
  return game.positions.map(({ chances }, index) => [
    inset + (index * (width - 2 * inset)) / Math.max(game.positions.length - 1, 1),
    inset + (1 - chances) * (height - 2 * inset),
  ]);
}

function drawGraph() {
  const [graph, points] = [emptied("graph"), graphPoints()];
  const { clientWidth: width, clientHeight: height } = graph;
  const outline = [[0, height], [0, points[0][1]], ...points, [width, points.at(-1)[1]], [width, height]];
  add(graph, "polygon", { class: "area", points: outline.join(" ") });
  add(graph, "line", { class: "level", x2: width, y1: height / 2, y2: height / 2 });
  add(graph, "line", { class: "cursor", x1: points[ply][0], x2: points[ply][0], y2: height });
  game.positions.forEach(({ kind }, index) => {
    const [cx, cy] = points[index];
    if (kind) add(graph, "circle", { cx, cy, r: GRAPH.dot, class: kind });
  });
}

function plyAt(event) {
  const { left, top } = byId("graph").getBoundingClientRect();
  const [x, y] = [event.clientX - left, event.clientY - top];
  const spots = graphPoints().map(([cx, cy], index) => (
    { index, across: Math.abs(cx - x), away: Math.hypot(cx - x, cy - y) }
  ));
  const dots = spots.filter(({ index, away }) => game.positions[index].kind && away <= GRAPH.reach);
  const nearest = (among, measure) => among.sort((a, b) => a[measure] - b[measure])[0];
  return (nearest(dots, "away") ?? nearest(spots, "across")).index;
}
