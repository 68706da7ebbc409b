const [search, deck, night, found] = ["search", "deck", "night", "found"].map((id) =>
  document.getElementById(id),
);
const cards = [...document.querySelectorAll("article")];
const folded = (text) => text.normalize("NFD").replace(/\p{M}/gu, "").toLowerCase();
let texts;

function filter() {
  texts ??= cards.map((card) => {
    const parts = card.querySelectorAll(".about, .problem, .face, .line-q, .line-a");
    return folded([...parts].map((part) => part.textContent).join(" "));
  });
  const words = folded(search.value).split(/\s+/);
  cards.forEach((card, at) => {
    const inDeck = !deck?.value || card.dataset.deck === deck.value;
    card.hidden = !(inDeck && words.every((word) => texts[at].includes(word)));
  });
  const shown = cards.filter((card) => !card.hidden).length;
  found.value = shown < cards.length ? `${shown} found` : "";
}
search.oninput = filter;
if (deck) deck.onchange = filter;

night.checked = matchMedia("(prefers-color-scheme: dark)").matches;
night.onchange = () => document.body.classList.toggle("nightMode", night.checked);
night.onchange();

// Each media file is in the page once, where it is first used.
const media = new Map();
for (const element of document.querySelectorAll('[src^="data:"]')) {
  const name = element.src.slice(0, 200).match(/;name=([^;,]+)/)?.[1];
  if (media.has(name)) element.src = media.get(name);
  else if (name) media.set(name, element.src);
}
