import { $, deck, post } from "./page.js";
import { current, onClick, start, turn, update } from "./turns.js";

const GOOD = 3;
const POLL_MILLISECONDS = 15_000;

// Each deck has its own list, because Undo shows the card that it takes back.
const undoKey = `undo ${location.pathname} ${deck}`;
const undoable = JSON.parse(sessionStorage.getItem(undoKey) ?? "[]");
let waiting = null;
let answered = 0;

/** The page moves on only when the server has replied, and so has saved. */
async function act(action, body) {
  // The click that brings the window forward also starts a `next`, and must not be lost to it.
  if (waiting?.action === "next" && action !== "next") await waiting.reply;
  if (waiting) return;
  waiting = { action, reply: post(action, body) };
  const reply = await waiting.reply;
  waiting = null;
  if (!reply) return;
  if (action !== "next") current.editing = null;
  if (reply.deck !== deck) return location.reload();
  if (action === "undo" || action === "unsuspend") undoable.pop();
  if (reply.undo) undoable.push(reply.undo);
  sessionStorage.setItem(undoKey, JSON.stringify(undoable.slice(-100)));
  answered = Math.max(0, answered + ({ answer: 1, undo: -1 }[action] ?? 0));
  const [{ card }, before] = [reply, action === "next" ? current.card : null];
  if (card && card.key === before?.key && card.version === before.version) update(card);
  else turn(card);
  showStatus(reply);
}

function showStatus({ card, counts, drills, outlook }) {
  for (const count of $("#counts").children) {
    const kind = count.dataset.kind;
    count.firstChild.textContent = counts[kind].toLocaleString("en");
    count.hidden = kind === "mistake" && !counts[kind];
    count.classList.toggle("current", kind === card?.kind);
  }
  const left = Object.values(counts).reduce((sum, number) => sum + number);
  $("#bar").style.width = `${(100 * answered) / (answered + left || 1)}%`;
  card?.intervals.forEach((interval, at) => ($("small", $("#ratings").children[at]).textContent = interval));
  $("#undo").disabled = !undoable.length;
  $("#suspend").disabled = !card;
  $("#reason").hidden = card?.kind !== "mistake";
  $("#drills").hidden = !drills.length;
  $("#drills b").textContent = drills.join(", ");
  $("#done p").textContent = outlook;
}

function rate(rating) {
  const milliseconds = Math.round(performance.now() - current.shownAt);
  act("answer", { card: current.card.key, version: current.card.version, rating, milliseconds });
}

const suspend = () => current.card && act("suspend", { card: current.card.key });
const undo = () => undoable.length && act(undoable.at(-1).action, undoable.at(-1));
onClick($("#suspend"), suspend);
start({ rate, usual: GOOD, undo, keys: { "@": suspend } });

// Back from the editor or another tab, this card may be edited or done, or a mistake may be new.
function catchUp() {
  const key = current.card?.key ?? "";
  act("next", { keep: current.revealed || current.editing === key ? key : "" });
}
addEventListener("focus", catchUp);
addEventListener("pageshow", (event) => event.persisted && catchUp());
document.addEventListener("visibilitychange", () => document.hidden || catchUp());
setInterval(() => current.card || act("next"), POLL_MILLISECONDS);
act("next");
