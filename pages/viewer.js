// Shows the games that follow this script as JSON. Those that were reviewed have a summary.
// Whatever came from the PGN goes in through textContent, so it is never read as markup.
"use strict";

const SQUARE = 45; // the size that the pieces are drawn at
const GRAPH = { width: 600, height: 130, inset: 6 };
const PIECES = { p: "pawn", n: "knight", b: "bishop", r: "rook", q: "queen", k: "king" };

let game;
let ply = 0; // an index into game.positions
let step = null; // an index into that position's better line, while the board shows it
let flipped = false;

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
  if (position.verdict) drawBadge(board, position);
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
  add(board, "circle", { cx, cy, r: 8, class: `badge ${position.verdict}` });
  add(board, "text", { x: cx, y: cy + 3.5, class: "mark" }, position.mark);
}

// The graph

const plyWidth = () => GRAPH.width / Math.max(game.positions.length - 1, 1);

function drawGraph() {
  const graph = emptied("graph");
  const { width, height, inset } = GRAPH;
  const points = game.positions.map(({ chances }, index) => [
    index * plyWidth(),
    inset + (1 - chances) * (height - 2 * inset),
  ]);
  const outline = [[0, height], ...points, [width, points.at(-1)[1]], [width, height]];
  add(graph, "polygon", { class: "area", points: outline.join(" ") });
  add(graph, "line", { class: "level", x2: width, y1: height / 2, y2: height / 2 });
  add(graph, "line", { class: "cursor", x1: points[ply][0], x2: points[ply][0], y2: height });
  game.positions.forEach(({ verdict }, index) => {
    const [cx, cy] = points[index];
    if (verdict) add(graph, "circle", { cx, cy, r: 4.5, class: verdict });
  });
}

// The words

function writeNote(position) {
  const note = emptied("note");
  note.className = `card ${position.verdict ?? ""}`;
  const heading = add(note, "h2");
  add(heading, "span", {}, position.label + (position.mark ?? ""));
  add(heading, "span", {}, position.score);
  if (position.comment) add(note, "p", {}, position.comment);
  if (position.better) {
    const lead = position.verdict ? "Better" : "The engine's choice";
    const line = add(note, "p", {}, `${lead} (${position.better.score}): `);
    position.better.line.forEach(({ label }, index) => {
      const button = add(line, "button", { class: index === step ? "step current" : "step" }, label);
      button.onclick = () => show(ply, index);
    });
  } else if (game.summary && position.squares.length) {
    add(note, "p", {}, "The engine found nothing better.");
  }
}

function listMoves() {
  const list = emptied("moves");
  let rowIsOpen = false;
  game.positions.forEach((position, index) => {
    if (index > 0) {
      if (!rowIsOpen) add(list, "span", { class: "number" }, position.number);
      const classes = `move ${position.side} ${position.verdict ?? ""}`;
      const button = add(list, "button", { class: classes, id: `move-${index}` });
      add(button, "span", {}, position.san + (position.mark ?? ""));
      add(button, "span", { class: "score" }, position.score);
      button.onclick = () => show(index);
    }
    if (position.remark) add(list, "p", { class: "remark" }, position.remark);
    rowIsOpen = position.side === "white" && !position.remark;
  });
}

function markCurrentMove() {
  const list = byId("moves");
  list.querySelector(".current")?.classList.remove("current");
  const button = byId(`move-${ply}`);
  button?.classList.add("current");
  list.scrollTop = button ? button.offsetTop - (list.clientHeight - button.offsetHeight) / 2 : 0;
}

function writeSummary() {
  const table = emptied("summary");
  table.hidden = byId("next-error").hidden = !game.summary;
  game.summary?.[0].forEach((heading, figure) => {
    const row = add(table, "tr");
    add(row, "th", { scope: "row" }, heading);
    for (const player of game.summary.slice(1)) add(row, figure ? "td" : "th", {}, player[figure]);
  });
}

// Moving about

function show(wantedPly, wantedStep = null) {
  ply = Math.max(0, Math.min(wantedPly, game.positions.length - 1));
  step = wantedStep;
  const position = game.positions[ply];
  drawBoard(step === null ? position : position.better.line[step]);
  drawGraph();
  writeNote(position);
  markCurrentMove();
  byId("bar").classList.toggle("flipped", flipped);
  byId("bar-white").style.height = `${100 * position.chances}%`;
}

function openGame(source) {
  game = JSON.parse(source.textContent);
  byId("title").textContent = game.title;
  document.title = document.querySelector("h1").textContent;
  byId("details").textContent = game.details;
  byId("credit").textContent = game.credit;
  listMoves();
  writeSummary();
  show(0);
}

const actions = {
  first: () => show(0),
  last: () => show(Infinity),
  previous() {
    if (step === null) show(ply - 1);
    else show(ply, step > 0 ? step - 1 : null);
  },
  next() {
    if (step === null) show(ply + 1);
    else show(ply, Math.min(step + 1, game.positions[ply].better.line.length - 1));
  },
  "next-error"() {
    const marked = game.positions.flatMap(({ verdict }, index) => (verdict ? [index] : []));
    show(marked.find((index) => index > ply) ?? marked[0] ?? ply);
  },
  flip() {
    flipped = !flipped;
    show(ply, step);
  },
};
const KEYS = {
  Home: "first", ArrowUp: "first", End: "last", ArrowDown: "last",
  ArrowLeft: "previous", ArrowRight: "next", n: "next-error", f: "flip",
};

function fractionAcross(event) {
  const { left, width } = event.currentTarget.getBoundingClientRect();
  return (event.clientX - left) / width;
}

document.addEventListener("DOMContentLoaded", () => {
  const sources = document.querySelectorAll("script.game");
  const picker = byId("games");
  for (const source of sources) add(picker, "option", {}, source.dataset.name);
  picker.hidden = sources.length < 2;
  picker.onchange = () => openGame(sources[picker.selectedIndex]);

  for (const [id, action] of Object.entries(actions)) byId(id).onclick = action;
  byId("board").onclick = (event) => actions[fractionAcross(event) < 0.5 ? "previous" : "next"]();
  byId("graph").onclick = (event) =>
    show(Math.round((fractionAcross(event) * GRAPH.width) / plyWidth()));
  document.onkeydown = (event) => {
    const action = actions[KEYS[event.key] ?? KEYS[event.key.toLowerCase()]];
    const picksGame = event.target === picker && ["ArrowUp", "ArrowDown"].includes(event.key);
    if (!action || picksGame || event.altKey || event.ctrlKey || event.metaKey) return;
    event.preventDefault();
    action();
  };
  openGame(sources[0]);
});
