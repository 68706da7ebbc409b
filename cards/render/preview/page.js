
// This follows face.js, in one script.

const [search, deck, night, found, reports] = ["search", "deck", "night", "found", "reports"].map(
  (id) => document.getElementById(id),
);
const main = document.querySelector("main");
const later = document.getElementById("later")?.content.children ?? [];
const cards = [...main.querySelectorAll(":scope > article"), ...later];
const AT_ONCE = 500;
let fitting = cards;
const folded = (text) => text.normalize("NFD").replace(/\p{M}/gu, "").toLowerCase();
const texts = new Map();

function textOf(element) {
  if (!texts.has(element)) {
    const parts = element.querySelectorAll(".about, .problem, .face, .line-q, .line-a");
    texts.set(element, folded([...(parts.length ? parts : [element])].map((part) => part.textContent).join(" ")));
  }
  return texts.get(element);
}

const words = () => folded(search.value).split(/\s+/).filter(Boolean);
const holds = (element, wanted) => wanted.every((word) => textOf(element).includes(word));

function filterReports() {
  const [items, wanted] = [[...reports.querySelectorAll("li")], words()];
  for (const item of items) item.hidden = !holds(item, wanted);
  const shown = items.filter((item) => !item.hidden).length;
  reports.hidden = !shown;
  reports.firstElementChild.textContent = `${shown.toLocaleString("en")} thing${shown === 1 ? "" : "s"} to look at`;
  return shown;
}

// There may be too many formulas to draw at once, so a card is finished as it comes near.
const nearing = new IntersectionObserver(
  (entries) => {
    for (const { target } of entries.filter((entry) => entry.isIntersecting)) {
      nearing.unobserve(target);
      finish(target.querySelector(".face"));
    }
  },
  { rootMargin: "100% 0px" },
);

const end = document.getElementById("end");
const ending = new IntersectionObserver((entries) => entries.at(-1).isIntersecting && showMore(), {
  rootMargin: "300% 0px",
});

function showMore() {
  if (main.children.length >= fitting.length) return;
  for (const card of fitting.slice(main.children.length, main.children.length + AT_ONCE)) {
    main.append(card);
    nearing.observe(card);
  }
  // An observer reports only changes, and the end may be in view both before and after.
  ending.unobserve(end);
  ending.observe(end);
}

function filter() {
  const wanted = words();
  fitting = cards.filter((card) => (!deck?.value || card.dataset.deck === deck.value) && holds(card, wanted));
  main.replaceChildren();
  showMore();
  const shown = fitting.length;
  found.value = shown < cards.length ? `${shown.toLocaleString("en")} found` : "";
  reports.open = filterReports() <= 8 || !shown;
}

for (const control of [search, deck].filter(Boolean)) {
  control.oninput = () => {
    filter();
    scrollTo(0, 0);
  };
}
// After Back, the browser may have put other values in the controls.
addEventListener("pageshow", () => setTimeout(() => (search.value || deck?.value || fitting !== cards) && filter()));
document.getElementById("later")?.remove();
for (const card of main.children) nearing.observe(card);
ending.observe(end);
filterReports();

night.checked = matchMedia("(prefers-color-scheme: dark)").matches;
night.onchange = () => document.body.classList.toggle("nightMode", night.checked);
night.onchange();

// Each media file is in the page once, where it is first used.
const media = new Map();
for (const element of cards.flatMap((card) => [...card.querySelectorAll('[src^="data:"]')])) {
  const name = element.src.slice(0, 200).match(/;name=([^;,]+)/)?.[1];
  if (media.has(name)) element.src = media.get(name);
  else if (name) media.set(name, element.src);
}

// Meanwhile, all formulas are read, to list those that Anki will not draw.
let pausedAt = performance.now();
for (const card of cards) {
  for (const problem of await formulaProblems(card)) {
    if ([...card.querySelectorAll(".problem")].some((known) => known.textContent.endsWith(problem))) continue;
    const [line, item] = [document.createElement("div"), document.createElement("li")];
    line.className = "problem";
    line.textContent = `this formula does not parse: ${problem}`;
    item.textContent = `${card.querySelector(".about b").textContent}: ${line.textContent}`;
    card.querySelector(".face").before(line);
    reports.lastElementChild.append(item);
    texts.delete(card);
    filterReports();
  }
  if (performance.now() - pausedAt > 20) {
    await new Promise((resolve) => setTimeout(resolve));
    pausedAt = performance.now();
  }
}
document.body.dataset.checked = "";
