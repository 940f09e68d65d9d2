// Every table sorts, saves as CSV, and labels its cells for a phone.

const byName = new Intl.Collator(undefined, { numeric: true });
const isNumber = (cell) => "value" in cell.dataset;
const textOf = (cell) => (cell.querySelector("bdi, code") ?? cell).textContent.trim();

function saveCsv(name, rows) {
  // A spreadsheet would run text that starts like a formula, so that gets a leading quote.
  const defused = (text) => text.replace(/^(\s*[=+\-@]|[\t\r])/u, "'$1");
  const field = (value) => (typeof value === "number" ? value : `"${defused(value).replaceAll('"', '""')}"`);
  save(`${name}.csv`, `\ufeff${rows.map((row) => row.map(field).join(",")).join("\r\n")}\r\n`, "text/csv");
}

function shownRows(table) {
  const headings = [...table.tHead.rows[0].cells];
  const columns = headings.filter((heading) => !("drawing" in heading.dataset)).map((heading) => heading.cellIndex);
  const figure = (cell) => (Number.isNaN(Number(cell.dataset.value)) ? "" : Number(cell.dataset.value));
  const valueOf = (cell) => (isNumber(cell) ? figure(cell) : textOf(cell));
  return [...table.rows].filter((row) => !row.hidden).map((row) => columns.map((at) => valueOf(row.cells[at])));
}

function compare(a, b, sign) {
  if (!isNumber(a)) return sign * byName.compare(textOf(a), textOf(b));
  const [x, y] = [Number(a.dataset.value), Number(b.dataset.value)];
  // A missing figure goes last, whichever way the column is sorted.
  return Number.isNaN(x) - Number.isNaN(y) || sign * (x - y) || 0;
}

function sortBy(table, heading) {
  const [rows, at, current] = [[...table.tBodies[0].rows], heading.cellIndex, heading.getAttribute("aria-sort")];
  const ascending = current ? current === "descending" : !isNumber(rows[0].cells[at]);
  for (const other of heading.parentElement.cells) other.removeAttribute("aria-sort");
  heading.setAttribute("aria-sort", ascending ? "ascending" : "descending");
  rows.sort((a, b) => compare(a.cells[at], b.cells[at], ascending ? 1 : -1));
  table.tBodies[0].replaceChildren(...rows);
}

function enliven(table) {
  const [headings, rows] = [[...table.tHead.rows[0].cells], [...table.tBodies[0].rows]];
  const labels = headings.map((heading) => heading.textContent);
  for (const row of rows) labels.forEach((label, at) => (row.cells[at].dataset.label = label));
  for (const heading of headings.filter((each) => rows.length && !("drawing" in each.dataset))) {
    const button = html("button", { type: "button" }, heading.textContent);
    button.addEventListener("click", () => sortBy(table, heading));
    heading.replaceChildren(button);
    heading.classList.toggle("text", rows[0].cells[heading.cellIndex].matches(".text, .name"));
  }
  table.classList.add("cards");
  (table.closest(".scroll") ?? table).after(tool("Save as CSV", () => saveCsv(table.dataset.file, shownRows(table))));
}

for (const table of document.querySelectorAll("table:not([id=grid])")) enliven(table);
