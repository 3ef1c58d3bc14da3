/* Sorts, searches and pages the table of marks. Without it, the table shows every row. */
"use strict";
const PAGE = 100;
const byId = (id) => document.getElementById(id);
const table = document.querySelector("table.marks");
const body = table.tBodies[0];
const headers = [...table.tHead.rows[0].cells];
const collator = new Intl.Collator(undefined, { numeric: true });
const folded = (text) => text.normalize("NFD").replace(/\p{M}/gu, "").toLowerCase();
const rows = [...body.rows].map((element) => {
  const cells = [...element.cells];
  return {
    element,
    groups: element.dataset.groups.split(" "),
    absent: "absent" in element.dataset,
    text: folded(cells.map((cell) => cell.textContent).join(" ")),
    keys: cells.map((cell) => (cell.dataset.value ? +cell.dataset.value : cell.textContent)),
  };
});
let limit = PAGE;
let matching = [];

function draw(most) {
  const page = document.createDocumentFragment();
  for (const row of matching.slice(0, most)) page.append(row.element);
  body.replaceChildren(page);
  const [shown, all] = [body.rows.length, matching.length].map((n) => n.toLocaleString("en-GB"));
  byId("shown").textContent = matching.length ? `Showing ${shown} of ${all}.` : "Nothing matches.";
  byId("more").hidden = matching.length <= most;
}

function filter() {
  const words = folded(byId("search").value).split(/\s+/);
  const group = byId("group").value;
  const absent = byId("absent").checked;
  matching = rows.filter(
    (row) =>
      (absent || !row.absent) &&
      (!group || row.groups.includes(group)) &&
      words.every((word) => row.text.includes(word)),
  );
  draw((limit = PAGE));
}

function sort(column) {
  const sign = headers[column].getAttribute("aria-sort") === "ascending" ? -1 : 1;
  for (const header of headers) header.removeAttribute("aria-sort");
  headers[column].setAttribute("aria-sort", sign > 0 ? "ascending" : "descending");
  const compare = (a, b) => (typeof a === "number" ? a - b : collator.compare(a, b));
  rows.sort((a, b) => sign * compare(a.keys[column], b.keys[column]));
  filter();
}

headers.forEach((header, column) => {
  const button = document.createElement("button");
  button.append(...header.childNodes);
  button.addEventListener("click", () => sort(column));
  header.append(button);
});
const controls = document.querySelector(".controls");
controls.hidden = false;
controls.addEventListener("input", filter);
for (const link of document.querySelectorAll("[data-group]")) {
  link.addEventListener("click", () => {
    byId("group").value = link.dataset.group;
    byId("search").value = "";
    filter();
  });
}
byId("more").addEventListener("click", () => draw((limit *= 4)));
/* Going back to the page restores the controls only after this script has run. */
addEventListener("pageshow", () => limit === PAGE && filter());
addEventListener("beforeprint", () => draw(Infinity));
addEventListener("afterprint", () => draw(limit));
/* With several exercises, one student could fill the screen, so the lowest marks come first. */
sort(headers.length > 3 ? 2 : 0);
