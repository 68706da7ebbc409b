import { addFace } from "./face.js";
import { deck, post } from "./page.js";

const $ = (selector) => document.querySelector(selector);
const ratings = [...$("#ratings").children];
const GOOD = 3;
const POLL_MILLISECONDS = 15_000;

const face = addFace($("#card"));
// Each deck has its own list, because Undo shows the card that it takes back.
const undoKey = `undo ${location.pathname} ${deck}`;
const undoable = JSON.parse(sessionStorage.getItem(undoKey) ?? "[]");
let card = null;
let revealed = false;
let shownAt = 0;
let waiting = false;

/** The page moves on only when the server has replied, and so has saved. */
async function act(action, body) {
  if (waiting) return;
  waiting = true;
  const reply = await post(action, body);
  waiting = false;
  if (!reply) return;
  if (action === "undo" || action === "unsuspend") undoable.pop();
  if (reply.undo) undoable.push(reply.undo);
  sessionStorage.setItem(undoKey, JSON.stringify(undoable.slice(-100)));
  const before = action === "next" ? card : null;
  card = reply.card;
  if (!card || card.key !== before?.key || card.version !== before.version) turn(false);
  else if (JSON.stringify(card) !== JSON.stringify(before)) turn(revealed);
  showStatus(reply);
}

function turn(toAnswer) {
  revealed = toAnswer;
  $("#card").hidden = $("#suspend").disabled = !card;
  $("#show").hidden = !card || revealed;
  $("#ratings").hidden = !revealed;
  face.innerHTML = card ? card[revealed ? "back" : "front"] : "";
  if (revealed) {
    ratings.forEach((button, i) => (button.lastChild.textContent = card.intervals[i]));
    face.querySelector("#answer")?.scrollIntoView({ block: "nearest" });
  } else {
    shownAt = performance.now();
    scrollTo(0, 0);
  }
}

function showStatus({ counts, drills, outlook }) {
  for (const count of $("#counts").children) {
    const kind = count.dataset.kind;
    count.firstChild.textContent = counts[kind].toLocaleString("en");
    count.hidden = kind === "mistake" && !counts[kind];
    count.classList.toggle("current", kind === card?.kind);
  }
  $("#undo").disabled = !undoable.length;
  $("#reason").hidden = card?.kind !== "mistake";
  $("#drills").hidden = !drills.length;
  $("#drills b").textContent = drills.join(", ");
  $("#done").hidden = Boolean(card);
  $("#done p").textContent = outlook;
}

function rate(rating) {
  if (!revealed) return;
  const milliseconds = Math.round(performance.now() - shownAt);
  act("answer", { card: card.key, version: card.version, rating, milliseconds });
}

const show = () => card && turn(true);
const showOrGood = () => (revealed ? rate(GOOD) : show());
const suspend = () => card && act("suspend", { card: card.key });
const undo = () => undoable.length && act(undoable.at(-1).action, undoable.at(-1));

function onClick(button, action) {
  button.addEventListener("click", (event) => {
    // The second half of a double click would land on whatever has taken the button's place.
    if (event.detail < 2) action();
    if (event.detail) button.blur();
  });
}

onClick($("#show"), show);
onClick($("#suspend"), suspend);
onClick($("#undo"), undo);
ratings.forEach((button, i) => onClick(button, () => rate(i + 1)));

const keys = { " ": showOrGood, Enter: showOrGood, u: undo, U: undo, "@": suspend };
for (const rating of [1, 2, 3, 4]) keys[rating] = () => rate(rating);

addEventListener("keydown", (event) => {
  const pressesControl = event.composedPath()[0].matches("a, button, summary, audio, video");
  if (event.target.matches("select") || (pressesControl && [" ", "Enter"].includes(event.key))) return;
  // Many keyboards need Alt or AltGr for @.
  const modified = (event.ctrlKey || event.metaKey || event.altKey) && event.key !== "@";
  const action = modified ? event.key === "z" && undo : keys[event.key];
  if (!action) return;
  event.preventDefault();
  if (!event.repeat) action();
});

// Back from the editor or another tab, this card may be edited or done, or a mistake may be new.
addEventListener("focus", () => act("next", { keep: revealed ? card.key : "" }));
setInterval(() => card || act("next"), POLL_MILLISECONDS);
act("next");
