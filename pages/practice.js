// "Try again": the player looks for a better move at each of their errors.

let attempt = null; // while they do: { from, choices, message, found }

const errorsOf = (side) =>
  game.positions.flatMap((each, index) => (each.good && (!side || each.side === side) ? [index] : []));
const sanOf = (label) => label.split(" ").at(-1);

function tryAgain(index) {
  flipped = game.positions[index].side === "black";
  show(index, null, { from: null, choices: [], message: "" });
}

function touchSquare(square) {
  if (attempt.found) return;
  const { legal } = game.positions[ply];
  const moves = legal.filter(([from, to]) => from === attempt.from && to === square);
  if (moves.length === 1) return play(moves[0][2]);
  // There are several for a promotion, and for some castling in Chess960.
  attempt.choices = moves.map(([, , san]) => san);
  if (!moves.length) attempt.from = legal.some(([from]) => from === square) ? square : null;
  draw();
}

function play(san) {
  const { good, san: played } = game.positions[ply];
  const found = good.find(({ label }) => sanOf(label) === san);
  let message = `${san} is not it. Try another move.`;
  if (san === played) message = `${san} is the move that was played. Try another.`;
  if (found) message = `Yes: ${san} is about as good as the engine's ${sanOf(good[0].label)}.`;
  if (found === good[0]) message = `Yes: ${san} is the better move.`;
  attempt = { from: null, choices: [], message, found };
  draw();
}

function drawAttempt() {
  const [before, position] = game.positions.slice(ply - 1, ply + 1);
  const { from, choices, message, found } = attempt;
  const targets = position.legal.flatMap(([start, end]) => (start === from ? [end] : []));
  drawBoard(found ?? { fen: before.fen, squares: from === null ? before.squares : [from], targets });

  const errors = errorsOf(position.side);
  const place = errors.indexOf(ply);
  const note = startNote(found ? "only" : position.kind, "Try again", `${place + 1} of ${errors.length}`);
  add(note, "p", {}, message || `${position.label}${position.badge} was played. Find a better move.`);
  const row = add(note, "p", { class: "buttons" });
  for (const san of choices) addButton(row, san, () => play(san));
  addButton(row, found ? "Show the line" : "Show the answer", () => show(ply, { name: "better", step: 0 }));
  if (place + 1 < errors.length) addButton(row, found ? "Next" : "Skip", () => tryAgain(errors[place + 1]));
  addButton(row, "Back to the game", () => show(ply));
  return position.better.chances;
}
