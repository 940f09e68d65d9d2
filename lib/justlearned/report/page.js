"use strict";

function enliven(table, search, shown) {
  const body = table.tBodies[0];
  const rows = [...body.rows];
  const headings = [...table.tHead.rows[0].cells];
  const names = new Intl.Collator(undefined, { numeric: true });

  function filter() {
    const wanted = search.value.trim().toLowerCase();
    for (const row of rows) row.hidden = !row.cells[0].textContent.toLowerCase().includes(wanted);
    shown.value = `${rows.filter((row) => !row.hidden).length} of ${rows.length}`;
  }

  function compare(a, b, sign) {
    if (!("value" in a.dataset)) return sign * names.compare(a.textContent, b.textContent);
    const [x, y] = [Number(a.dataset.value), Number(b.dataset.value)];
    // A missing figure goes last, whichever way the column is sorted.
    return Number.isNaN(x) - Number.isNaN(y) || sign * (x - y) || 0;
  }

  function sortBy(column) {
    const current = headings[column].getAttribute("aria-sort");
    const ascending = current ? current === "descending" : column === 0;
    for (const heading of headings) heading.removeAttribute("aria-sort");
    headings[column].setAttribute("aria-sort", ascending ? "ascending" : "descending");
    rows.sort((a, b) => compare(a.cells[column], b.cells[column], ascending ? 1 : -1));
    body.replaceChildren(...rows);
  }

  search.addEventListener("input", filter);
  headings.forEach((heading, column) =>
    heading.querySelector("button")?.addEventListener("click", () => sortBy(column)),
  );
  filter();
}

const table = document.getElementById("kc-table");
if (table) enliven(table, document.getElementById("search"), document.getElementById("shown"));
