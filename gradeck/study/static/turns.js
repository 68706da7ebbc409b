// One card at a time, with its buttons: what reviewing and cramming share.

import { $, onKeys, openNote, showFace } from "./page.js";

export const current = { card: null, revealed: false, shownAt: 0, editing: null };

export async function turn(card, revealed = false) {
  const isReveal = revealed && !current.revealed;
  Object.assign(current, { card, revealed });
  if (!revealed) current.shownAt = performance.now();
  $("#card").hidden = !card;
  $("#done").hidden = Boolean(card);
  $("#show").hidden = !card || revealed;
  $("#ratings").hidden = !revealed;
  $("#edit").disabled = !card?.place;
  $("#edit").title = card?.place ?? "";
  const face = await showFace($("#card"), card ? card[revealed ? "back" : "front"] : "");
  if (!revealed) scrollTo(0, 0);
  // After a long question the answer would begin out of sight.
  const answerTop = isReveal && $("#answer", face)?.getBoundingClientRect().top;
  if (answerTop > innerHeight * 0.6) scrollBy(0, answerTop - innerHeight * 0.4);
}

/** Shows a newer copy of the same card, and leaves it as far open as it was. */
export function update(card) {
  const isEdited = card.front !== current.card.front || card.back !== current.card.back;
  if (isEdited) turn(card, current.revealed);
  else current.card = card;
}

export function onClick(button, action) {
  button.addEventListener("click", (event) => {
    // The second half of a double click would land on whatever has taken the button's place.
    if (event.detail < 2) action();
    // With the focus still here, Space would press this again and not show the next answer.
    button.blur();
  });
}

/** `rate` gets the number of the button, from 1. Space presses the one that is `usual`. */
export function start({ rate, usual, undo, keys = {} }) {
  const show = () => current.card && turn(current.card, true);
  const rateShown = (rating) => current.revealed && rate(rating);
  const go = () => (current.revealed ? rate(usual) : show());
  const edit = () => {
    current.editing = current.card?.key;
    openNote(current.card);
  };
  [...$("#ratings").children].forEach((button, at) => {
    onClick(button, () => rateShown(at + 1));
    keys[at + 1] = () => rateShown(at + 1);
  });
  onClick($("#show"), show);
  onClick($("#undo"), undo);
  onClick($("#edit"), edit);
  onKeys({ ...keys, " ": go, Enter: go, u: undo, Undo: undo, e: edit });
}
