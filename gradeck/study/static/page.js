// What all pages share: the deck menu, talking to the server, showing a card, and keys.

import { finish } from "./face.js";

export const $ = (selector, within = document) => within.querySelector(selector);
export const deck = $("#deck option[selected]")?.value ?? "";
export const count = (number, noun) => `${number.toLocaleString("en")} ${noun}${number === 1 ? "" : "s"}`;
const NOTICE_MILLISECONDS = 6000;

$("#deck").addEventListener("change", () => $("#deck").form.submit());
// After Back, the browser leaves the menu on the deck that was chosen to get away.
addEventListener("pageshow", () => ($("#deck").value = deck));
const address = new URL(location);
if ((address.searchParams.get("deck") ?? "") !== deck) {
  notify(`There is no deck “${address.searchParams.get("deck")}” any more, so these are all decks.`);
  address.searchParams.delete("deck");
  history.replaceState(null, "", address);
}

/** The server's reply, or null once the page has said what went wrong. */
export async function post(action, body = {}) {
  try {
    const response = await fetch(`api/${action}`, {
      method: "POST",
      headers: { "Content-Type": "application/json" },
      body: JSON.stringify({ deck, ...body }),
    });
    const reply = await response.json();
    report(reply.problem);
    if (reply.notice) notify(reply.notice);
    return response.ok ? reply : null;
  } catch {
    report("gradeck does not answer, so that was not saved. Start “gradeck study”, and open the address that it prints.");
    return null;
  }
}

function report(problem) {
  $("#problem").textContent = problem ?? "";
  $("#problem").hidden = !problem;
}

function notify(notice) {
  $("#notice").textContent = notice;
  setTimeout(() => $("#notice").textContent === notice && $("#notice").replaceChildren(), NOTICE_MILLISECONDS);
}

const styles = new CSSStyleSheet();
const stylesLoaded = fetch("static/face.css").then(async (response) => styles.replaceSync(await response.text()));
const dark = matchMedia("(prefers-color-scheme: dark)");

/** Shows a side of a card in `host`. A shadow root keeps its styles and the page's apart. */
export async function showFace(host, html) {
  if (!host.shadowRoot) {
    const face = document.createElement("div");
    face.part = "face";
    host.attachShadow({ mode: "open" }).append(face);
    host.shadowRoot.adoptedStyleSheets = [styles];
    const colour = () => (face.className = dark.matches ? "card nightMode" : "card");
    dark.addEventListener("change", colour);
    colour();
  }
  await stylesLoaded;
  const face = $(".card", host.shadowRoot);
  face.innerHTML = html;
  await finish(face);
  return face;
}

export function openNote(card) {
  if (card && "canEdit" in document.body.dataset) post("open", { card: card.key });
}

/** `keys` holds an action by each key's name. Ctrl+Z is called `Undo`. */
export function onKeys(keys) {
  addEventListener("keydown", (event) => {
    const target = event.composedPath()[0];
    const presses = [" ", "Enter"].includes(event.key) && target.matches("a, button, summary, audio, video");
    if (presses || target.matches("select, input")) return;
    // Many keyboards need Alt or AltGr for @.
    const modified = (event.ctrlKey || event.metaKey || event.altKey) && event.key !== "@";
    const action = modified ? event.key === "z" && keys.Undo : keys[event.key] ?? keys[event.key.toLowerCase()];
    if (!action) return;
    event.preventDefault();
    if (!event.repeat || event.key.startsWith("Arrow")) action();
  });
}
