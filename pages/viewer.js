// Shows the games that follow this script as JSON. Those that were reviewed have a summary.

let sources; // the games' script elements
let game;
let gameIndex;
let ply = 0; // an index into game.positions
let aside = null; // { name, step }, while the board shows that position's better line or refutation
let flipped = false;
let keyIsHeld = false;

const sideBelow = () => (flipped ? "black" : "white");

// The words

function addButton(parent, text, action, attributes = {}) {
  const button = add(parent, "button", attributes, text);
  // The first click of two may have moved another button under the pointer.
  button.onclick = (event) => event.detail < 2 && action();
  return button;
}

function startNote(kind, title, figure) {
  const note = emptied("note");
  note.className = `card ${kind ?? ""}`;
  const heading = add(note, "h2");
  add(heading, "span", {}, title);
  add(heading, "span", {}, figure);
  return note;
}

function lineTitle(position, name) {
  return name === "refutation" ? "Refutation" : position.good ? "Better" : "The engine's choice";
}

function addLine(note, position, name) {
  const row = add(note, "p", { class: name }, `${lineTitle(position, name)} (${position[name].score}): `);
  position[name].line.forEach(({ label }, step) => {
    const classes = aside?.name === name && aside.step === step ? "step current" : "step";
    addButton(row, label, () => show(ply, { name, step }), { class: classes, title: "Show on the board" });
  });
}

// Each of these draws the board and the note, and returns White's chances.

function drawMove() {
  const position = game.positions[ply];
  drawBoard(position);
  const note = startNote(position.kind, position.label + (position.mark ?? ""), position.score);
  for (const text of [position.ending, position.comment]) if (text) add(note, "p", {}, text);
  for (const name of ["better", "refutation"]) if (position[name]) addLine(note, position, name);
  if (game.summary && position.squares.length && !(position.better || position.kind || position.ending)) {
    add(note, "p", {}, "The engine found nothing better.");
  }
  return position.chances;
}

function drawAside() {
  const position = game.positions[ply];
  const { line, score, chances } = position[aside.name];
  const shown = line[aside.step];
  drawBoard(shown);
  const note = startNote(null, `${lineTitle(position, aside.name)}: ${shown.label}`, score);
  if (shown.ending) add(note, "p", {}, shown.ending);
  addLine(note, position, aside.name);
  addButton(add(note, "p", { class: "buttons" }), "Back to the game", () => show(ply));
  return chances;
}

function tell(message) {
  draw();
  add(byId("note"), "p", { class: "message" }, message);
}

function listMoves() {
  const list = emptied("moves");
  let rowIsOpen = false;
  game.positions.forEach((position, index) => {
    if (index > 0) {
      if (!rowIsOpen) add(list, "span", { class: "number" }, position.number);
      const classes = `move ${position.side} ${position.kind ?? ""}`;
      const button = addButton(list, "", () => show(index), { class: classes, id: `move-${index}` });
      add(button, "span", {}, position.san + (position.mark ?? ""));
      add(button, "span", { class: "score" }, position.score);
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
  const top = button?.offsetTop ?? 0;
  const room = list.clientHeight - (button?.offsetHeight ?? 0);
  if (top < list.scrollTop || top > list.scrollTop + room) list.scrollTop = top - room / 2;
}

function writeSummary() {
  const table = emptied("summary");
  table.hidden = byId("next-error").hidden = byId("try-again").hidden = !game.summary;
  game.summary?.[0].forEach((heading, figure) => {
    const row = add(table, "tr");
    add(row, "th", { scope: "row" }, heading);
    for (const player of game.summary.slice(1)) add(row, figure ? "td" : "th", {}, player[figure]);
  });
}

// The address holds the game, the move and the side, for reloading, going back and sharing.

function writeAddress() {
  const address = `#game=${gameIndex + 1}&move=${ply}&side=${sideBelow()}`;
  // Browsers ignore a page that changes its address as fast as a key repeats.
  if (!keyIsHeld && location.hash !== address) history.replaceState(null, "", address);
}

function followAddress() {
  const wanted = new URLSearchParams(location.hash.slice(1));
  const number = (name) => parseInt(wanted.get(name)) || 0;
  openGame(Math.max(1, Math.min(number("game"), sources.length)) - 1, number("move"), wanted.get("side"));
}

// Moving about

function draw() {
  const chances = attempt ? drawAttempt() : aside ? drawAside() : drawMove();
  byId("board").classList.toggle("aside", Boolean(aside));
  byId("board").classList.toggle("practice", Boolean(attempt));
  byId("bar").classList.toggle("flipped", flipped);
  byId("bar-white").style.height = `${100 * chances}%`;
  drawGraph();
  markCurrentMove();
  writeAddress();
}

function show(wantedPly, wantedAside = null, wantedAttempt = null) {
  ply = Math.max(0, Math.min(wantedPly, game.positions.length - 1));
  [aside, attempt] = [wantedAside, wantedAttempt];
  draw();
}

function openGame(index, wantedPly = 0, side = null) {
  gameIndex = byId("games").selectedIndex = index;
  game = JSON.parse(sources[index].textContent);
  flipped = (side ?? game.side) === "black";
  byId("title").textContent = game.title;
  document.title = document.querySelector("h1").textContent;
  byId("details").textContent = game.details;
  byId("credit").textContent = game.credit;
  listMoves();
  writeSummary();
  show(wantedPly);
}

const actions = {
  first: () => show(0),
  last: () => show(Infinity),
  previous() {
    if (aside) show(ply, aside.step ? { ...aside, step: aside.step - 1 } : null);
    else show(ply - 1);
  },
  next() {
    if (!aside) show(ply + 1);
    else if (game.positions[ply][aside.name].line[aside.step + 1]) show(ply, { ...aside, step: aside.step + 1 });
  },
  "next-error"() {
    const errors = errorsOf();
    if (errors.length) show(errors.find((index) => index > ply) ?? errors[0]);
    else if (game.summary) tell("This game has no errors.");
  },
  "try-again"() {
    const index = game.positions[ply].good ? ply : errorsOf(sideBelow())[0];
    if (index) tryAgain(index);
    else if (game.summary) tell(`There are no errors by ${sideBelow()}. Flip the board for the other side's.`);
  },
  flip() {
    flipped = !flipped;
    draw();
  },
  "to-report": () => byId("report").scrollIntoView(),
};
const KEYS = {
  Home: "first", ArrowUp: "first", End: "last", ArrowDown: "last",
  ArrowLeft: "previous", ArrowRight: "next", n: "next-error", t: "try-again", f: "flip",
};

function listenToTheBoard(board) {
  let pressed = null;
  board.onpointerdown = (event) => attempt && touchSquare((pressed = squareAt(event)));
  board.onpointerup = (event) => attempt && squareAt(event) !== pressed && touchSquare(squareAt(event));
  board.addEventListener("pointerup", (event) => {
    const { left, width } = board.getBoundingClientRect();
    if (!attempt && event.button === 0) actions[event.clientX < left + width / 2 ? "previous" : "next"]();
  });
}

function listenToKeys() {
  document.onkeydown = (event) => {
    const action = event.key === "Escape" ? () => show(ply) : actions[KEYS[event.key] ?? KEYS[event.key.toLowerCase()]];
    if (!action || event.altKey || event.ctrlKey || event.metaKey) return;
    event.preventDefault();
    keyIsHeld = event.repeat;
    action();
    keyIsHeld = false;
  };
  document.onkeyup = writeAddress;
}

document.addEventListener("DOMContentLoaded", () => {
  sources = document.querySelectorAll("script.game");
  const picker = byId("games");
  for (const source of sources) add(picker, "option", {}, source.dataset.name);
  picker.hidden = sources.length < 2;
  picker.onchange = () => openGame(picker.selectedIndex);
  byId("to-report").hidden = !byId("report");

  for (const [id, action] of Object.entries(actions)) byId(id).onclick = action;
  byId("graph").onclick = (event) => show(plyAt(event));
  listenToTheBoard(byId("board"));
  listenToKeys();
  window.onresize = drawGraph;
  window.onhashchange = followAddress;
  followAddress();
});
