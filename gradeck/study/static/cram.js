// The pile lives in this tab alone. The server is only asked to show cards.

import { $, count, deck, post } from "./page.js";
import { current, onClick, start, turn, update } from "./turns.js";

const KNOWN = 2;
const MISSED_COMES_AFTER = 7;

const search = new URL(location).searchParams.get("q") ?? "";
const pileKey = `cram ${location.pathname} ${deck} ${search}`;
let pile = JSON.parse(sessionStorage.getItem(pileKey));
let waiting = false;

async function shuffle() {
  const reply = await post("cram", { search });
  if (reply) await moveTo({ cards: reply.cards, known: 0, undoable: [] });
}

/** The pile changes only once its top card has come, so the two always agree. */
async function moveTo(next) {
  if (waiting) return;
  waiting = true;
  let reply = { card: null };
  while (next.cards.length && (reply = await post("card", { card: next.cards[0] })) && !reply.card) {
    next.cards.shift(); // it has left the notes
  }
  waiting = false;
  if (!reply) return;
  pile = next;
  turn(reply.card);
  const left = pile.cards.length;
  $("#counts").textContent = left ? `${count(left, "card")} to go` : "";
  $("#bar").style.width = `${(100 * pile.known) / (pile.known + left || 1)}%`;
  $("#undo").disabled = !pile.undoable.length;
  $("#done h1").textContent = pile.known ? "Through them all" : "No cards to cram";
  $("#done p").textContent = pile.known ? `You knew ${count(pile.known, "card")}.` : "Nothing fits this deck and search.";
  sessionStorage.setItem(pileKey, JSON.stringify(pile));
}

function rate(rating) {
  const [card, ...cards] = pile.cards;
  const known = Number(rating === KNOWN);
  if (!known) cards.splice(MISSED_COMES_AFTER, 0, card);
  moveTo({ cards, known: pile.known + known, undoable: [...pile.undoable.slice(-99), [card, known]] });
}

function undo() {
  if (!pile?.undoable.length) return;
  const [card, known] = pile.undoable.at(-1);
  const cards = [card, ...pile.cards.filter((other) => other !== card)];
  moveTo({ cards, known: pile.known - known, undoable: pile.undoable.slice(0, -1) });
}

onClick($("#restart"), shuffle);
// In reviews 3 is Good, and fingers know it.
start({ rate, usual: KNOWN, undo, keys: { 3: () => current.revealed && rate(KNOWN) } });
addEventListener("focus", async () => {
  const reply = current.card && (await post("card", { card: current.card.key, reread: true }));
  if (reply?.card && reply.card.key === current.card?.key) update(reply.card);
});
if (pile?.cards.length) moveTo(pile);
else shuffle();
