// Sorts, searches and narrows the table of students. The choice is kept in the address, so that
// it is still there after a look at a student's page.
const table = document.querySelector(".students");
const rows = [...table.tBodies[0].rows];
const headings = [...table.tHead.rows[0].cells];
const search = document.querySelector("#students input");
const chosen = document.querySelector("#chosen");
const groups = [...document.querySelectorAll("[data-group]")];
const plain = (text) => text.normalize("NFKD").replace(/[\u0300-\u036f]/g, "").toLowerCase();
const names = rows.map((row) => plain(row.cells[0].textContent));
const state = new URLSearchParams(location.hash.includes("=") ? location.hash.slice(1) : "");

function show() {
  const group = groups.find((link) => link.dataset.group === state.get("show"));
  const members = group && new Set(group.dataset.rows.split(" ").map(Number));
  const words = plain(state.get("search") ?? "").split(/\s+/);
  const column = Number(state.get("sort")) || 0;
  const direction = state.get("down") ? -1 : 1;
  // The rows come sorted by name. Those with no score stay last either way.
  const keys = rows.map((row, at) => (column ? parseFloat(row.cells[column]?.textContent) : at));
  const order = [...rows.keys()].sort(
    (a, b) => isNaN(keys[a]) - isNaN(keys[b]) || direction * (keys[a] - keys[b]) || a - b,
  );
  const shown = order.filter(
    (at) => (!members || members.has(at)) && words.every((word) => names[at].includes(word)),
  );
  table.tBodies[0].replaceChildren(...shown.map((at) => rows[at]));
  headings.forEach((heading, at) => {
    heading.ariaSort = at !== column ? null : direction > 0 ? "ascending" : "descending";
  });
  groups.forEach((link) => (link.ariaCurrent = link === group ? "true" : null));
  chosen.hidden = !group;
  chosen.textContent = group?.dataset.label;
  document.querySelector("#shown").textContent =
    shown.length < rows.length ? `${shown.length} of ${rows.length}` : rows.length;
}

function choose(changes) {
  for (const [name, value] of Object.entries(changes)) {
    if (value) state.set(name, value);
    else state.delete(name);
  }
  history.replaceState(null, "", `#${state}`);
  show();
  table.parentElement.scrollTop = 0;
}

headings.forEach((heading, at) => {
  heading.onclick = () => choose({ sort: at, down: heading.ariaSort === "ascending" && 1 });
});
for (const link of groups) {
  link.onclick = (event) => {
    event.preventDefault();
    search.value = "";
    choose({ show: !link.ariaCurrent && link.dataset.group, search: "" });
    const { top } = chosen.getBoundingClientRect();
    if (top < 0 || top > innerHeight - 150) document.querySelector("#students").scrollIntoView();
  };
}
chosen.onclick = () => choose({ show: "" });
search.oninput = () => choose({ search: search.value });
search.value = state.get("search") ?? "";
search.hidden = false;
show();
