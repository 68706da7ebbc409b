import { $, count, onKeys, openNote, post, showFace } from "./page.js";

const TYPING_MILLISECONDS = 120;
const [search, list] = [$("#search"), $("#cards")];
const rows = new WeakMap();
let asked = 0;
let typing;

/** Replaces the list or, with a `start`, adds to it. */
async function load(start = 0) {
  const [mine, query] = [++asked, search.value.trim()];
  const reply = await post("search", { search: query, start });
  if (!reply || mine !== asked) return;
  if (!start) list.replaceChildren();
  list.append(...reply.rows.map(rowOf));
  list.hidden = !reply.total;
  $("#more").hidden = list.children.length >= reply.total;
  $("#found").textContent = reply.total ? count(reply.total, "card") : "No card fits.";
  $("#cram").hidden = !reply.total;
  for (const filter of $("#filters").children) {
    filter.ariaPressed = query.split(/\s+/).includes(filter.value);
  }
  remember(query);
}

/** The address, the deck menu and the link to cramming all carry the search. */
function remember(query) {
  const address = new URL(location);
  if (query) address.searchParams.set("q", query);
  else address.searchParams.delete("q");
  history.replaceState(null, "", address);
  $("#cram").search = address.search;
  Object.assign($("header input"), { value: query, disabled: !query });
}

function rowOf(card) {
  const row = document.importNode($("#row").content.firstElementChild, true);
  rows.set(row, card);
  showFace($(".side", row), card.front);
  $(".place", row).textContent = card.place;
  $(".forgotten", row).textContent = card.forgotten ? `forgotten ${card.forgotten}×` : "";
  $(".edit", row).disabled = !card.place;
  for (const tag of card.tags) {
    const term = /\s/.test(tag) ? `#"${tag}"` : `#${tag}`;
    $(".tags", row).append(Object.assign(document.createElement("button"), { value: term, textContent: `#${tag}`, tabIndex: -1 }));
  }
  showStanding(row);
  return row;
}

function showStanding(row) {
  const { stage, due, suspended } = rows.get(row);
  $(".standing", row).dataset.stage = suspended ? "suspended" : stage;
  $(".standing", row).textContent = suspended ? "suspended" : due ? `due ${due}` : stage;
  $(".suspend span", row).textContent = suspended ? "Unsuspend" : "Suspend";
}

function flip(row) {
  showFace($(".side", row), rows.get(row)[row.classList.toggle("open") ? "back" : "front"]);
}

async function toggleSuspended(row) {
  const card = rows.get(row);
  if (!(await post(card.suspended ? "unsuspend" : "suspend", { card: card.key }))) return;
  card.suspended = !card.suspended;
  showStanding(row);
}

/** Adds the term to the search, in place of any in `rivals`, or takes it out again. */
function toggleTerm(term, rivals = []) {
  const terms = search.value.split(/\s+/).filter(Boolean);
  const others = terms.filter((other) => other !== term && !rivals.includes(other));
  search.value = [...others, ...(terms.includes(term) ? [] : [term])].join(" ");
  load();
}

list.addEventListener("click", (event) => {
  const [row, button] = [event.target.closest("li"), event.target.closest("button")];
  const isInCard = event.composedPath().some((part) => part.matches?.("a, summary, audio, video"));
  if (button?.matches(".edit")) openNote(rows.get(row));
  else if (button?.matches(".suspend")) toggleSuspended(row);
  else if (button) toggleTerm(button.value);
  else if (row && !isInCard && !getSelection().toString()) flip(row);
});
const filters = [...$("#filters").children];
for (const filter of filters) filter.onclick = () => toggleTerm(filter.value, filters.map(({ value }) => value));
$("#more").onclick = () => load(list.children.length);
search.oninput = () => {
  clearTimeout(typing);
  typing = setTimeout(load, TYPING_MILLISECONDS);
};
search.onkeydown = async (event) => {
  if (event.key === "Escape") search.blur();
  if (event.key !== "Enter" || event.isComposing) return;
  clearTimeout(typing);
  await load();
  list.firstElementChild?.focus();
};

const focused = () => document.activeElement.closest("#cards li");
const onFocused = (action) => () => focused() && action(focused());
async function down() {
  const row = focused();
  if (row === list.lastElementChild && !$("#more").hidden) await load(list.children.length);
  (row ? row.nextElementSibling : list.firstElementChild)?.focus();
}
const up = () => (focused()?.previousElementSibling ?? search).focus();
onKeys({
  "/": () => search.focus(),
  j: down,
  k: up,
  ArrowDown: down,
  ArrowUp: up,
  Enter: onFocused(flip),
  " ": onFocused(flip),
  e: onFocused((row) => openNote(rows.get(row))),
  "@": onFocused(toggleSuspended),
});

// Back from the editor, the card that was being edited shows as it is now.
addEventListener("focus", async () => {
  const row = focused();
  const card = row && (await post("card", { card: rows.get(row).key, reread: true }))?.card;
  if (!card || card.back === rows.get(row).back) return;
  Object.assign(rows.get(row), card);
  showFace($(".side", row), card[row.matches(".open") ? "back" : "front"]);
});
addEventListener("pageshow", (event) => event.persisted && load());
search.value = new URL(location).searchParams.get("q") ?? "";
load();
