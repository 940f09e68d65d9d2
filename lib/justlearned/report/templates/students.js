// The grid of students by KCs, a page at a time.

const MARKS = { learned: "↑", knew_it: "✓", not_yet: "×", unclear: "?" };
const PAGE = { students: 40, kcs: 24 };
const ARROWS = { ArrowLeft: [0, -1], ArrowRight: [0, 1], ArrowUp: [-1, 0], ArrowDown: [1, 0] };

function openCurve(grid, [student, kc, status, moment, chance, isSpinning, n, answers]) {
  const said = [
    `${grid.kcs[kc]}: ${STATUSES[status ?? "unclear"]}.`,
    moment ? `The likeliest moment is just after step ${moment}, with a chance of ${percent(chance)}; the orange line marks it.` : "",
    isSpinning ? "Their first ten steps had no three right in a row." : "",
  ];
  const right = [...answers].filter((answer) => answer === "1").length;
  const reading = `${right} of ${n > answers.length ? "the first " : ""}${answers.length} right. ● is right and × is not.`;
  const title = grid.students[student];
  show(title, html("p", {}, said.join(" ")), figure("Answers", answersChart(`${title}: ${grid.kcs[kc]}`, answers, moment), reading));
}

// Each student's curves by KC, among those that pass every filter.
function chosenCurves(grid, selects, query) {
  const allowed = selects.filter((select) => select.selectedIndex > 0).map((select) => new Set(select.curves[select.selectedIndex - 1]));
  const [byStudent, matches] = [new Map(), grid.students.map(matcher(query))];
  grid.curves.forEach((curve, at) => {
    if (!matches[curve[0]] || !allowed.every((curves) => curves.has(at))) return;
    if (!byStudent.has(curve[0])) byStudent.set(curve[0], new Map());
    byStudent.get(curve[0]).set(curve[1], curve);
  });
  const practised = new Set([...byStudent.values()].flatMap((curves) => [...curves.keys()]));
  return { byStudent, students: [...byStudent.keys()], kcs: [...practised].sort((a, b) => a - b) };
}

function gridCell(grid, curve) {
  if (!curve) return html("td");
  const status = curve[2] ?? "unclear";
  const named = `${grid.students[curve[0]]}, ${grid.kcs[curve[1]]}: ${STATUSES[status]}`;
  const button = html("button", { class: `mark ${status}`, "aria-label": named, title: named, tabindex: -1 }, MARKS[status]);
  button.addEventListener("click", () => openCurve(grid, curve));
  return html("td", {}, button);
}

function moveInGrid(event) {
  const [down, right] = ARROWS[event.key] ?? [];
  let cell = event.target.closest("td");
  if (down === undefined || !cell) return;
  event.preventDefault();
  do cell = byId("grid").rows[cell.parentElement.rowIndex + down]?.cells[cell.cellIndex + right];
  while (cell && !cell.querySelector("button"));
  cell?.querySelector("button").focus();
}

function setUpGrid(grid) {
  const selects = grid.filters.map(([column, values]) => {
    const select = html("select", { name: column }, html("option", {}, "all"), values.map(([value]) => html("option", {}, value)));
    return Object.assign(select, { curves: values.map(([, curves]) => curves) });
  });
  const search = html("input", { type: "search", placeholder: "Find a student", "aria-label": "Find a student" });
  const first = { students: 0, kcs: 0 };
  let chosen;

  const onPage = (what) => chosen[what].slice(first[what], first[what] + PAGE[what]);
  const range = (what, noun) => `${noun} ${Math.min(first[what] + 1, chosen[what].length)} to ${first[what] + onPage(what).length} of ${whole(chosen[what].length)}`;

  function turner(what, direction, words) {
    return tool(words, () => {
      const next = first[what] + direction * PAGE[what];
      if (next >= 0 && next < chosen[what].length) first[what] = next;
      draw();
    });
  }

  function draw() {
    const head = html("tr", {}, html("th", {}, "Student"), onPage("kcs").map((kc) => html("th", { title: grid.kcs[kc] }, html("bdi", {}, grid.kcs[kc]))));
    const rows = onPage("students").map((student) =>
      html("tr", {}, html("th", { scope: "row" }, html("bdi", {}, grid.students[student])), onPage("kcs").map((kc) => gridCell(grid, chosen.byStudent.get(student).get(kc)))),
    );
    const caption = html("caption", {}, `${range("students", "Students")}, and ${range("kcs", "KCs")}.`);
    byId("grid").replaceChildren(caption, html("thead", {}, head), html("tbody", {}, rows));
    byId("grid").querySelector("button")?.setAttribute("tabindex", 0);
  }

  function filter() {
    chosen = chosenCurves(grid, selects, search.value);
    Object.assign(first, { students: 0, kcs: 0 });
    const shown = new Set(chosen.students.flatMap((student) => [...chosen.byStudent.get(student).keys()].map((kc) => `${grid.students[student]}\n${grid.kcs[kc]}`)));
    for (const row of document.querySelectorAll("#stuck-table tbody tr")) row.hidden = !shown.has(`${textOf(row.cells[0])}\n${textOf(row.cells[1])}`);
    const limits = selects.filter((select) => select.selectedIndex > 0).map((select) => `${select.name} is ${select.value}`);
    if (search.value.trim()) limits.push(`the id matches “${search.value}”`);
    byId("filtered").textContent = limits.length ? `Only where ${limits.join(", and ")}.` : "";
    draw();
  }

  function saveGrid() {
    const statusOf = (student, kc) => chosen.byStudent.get(student).get(kc)?.[2] ?? "";
    const rows = chosen.students.map((student) => [grid.students[student], ...chosen.kcs.map((kc) => statusOf(student, kc))]);
    saveCsv("students", [["Student", ...chosen.kcs.map((kc) => grid.kcs[kc])], ...rows]);
  }

  byId("filters").append(...selects.map((select) => html("label", {}, `${select.name} `, select)), search);
  byId("filters").addEventListener("input", filter);
  for (const [what, noun] of Object.entries({ students: "students", kcs: "KCs" }))
    if (grid[what].length > PAGE[what]) byId("pages").append(turner(what, -1, `Earlier ${noun}`), turner(what, 1, `More ${noun}`));
  byId("grid").addEventListener("keydown", moveInGrid);
  byId("grid").parentElement.after(tool("Save as CSV", saveGrid));
  filter();
}

if (data.grid) setUpGrid(data.grid);
