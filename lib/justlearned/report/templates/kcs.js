// The table of KCs: its search, and what each KC opens into.

const kcRows = [...document.querySelectorAll("#kc-table tbody tr")];
const signed = (number) => `${number > 0 ? "+" : ""}${Math.round(number) || 0}`;

function tableOf(file, headings, rows) {
  const head = html("thead", {}, html("tr", {}, headings.map((heading) => html("th", {}, heading))));
  const table = html("table", { "data-file": file }, head, html("tbody", {}, rows));
  const holder = html("div", {}, html("div", { class: "scroll" }, table));
  enliven(table);
  return holder;
}

function numberCell(value, format = whole) {
  return html("td", { "data-value": value ?? "–" }, value === null ? "–" : format(value));
}

function problemsOf(problems) {
  const points = (share) => (share === null ? null : Number((100 * share).toFixed(2)));
  const rows = problems.map(([name, n, correct, difficulty, effect, low, high, standsOut]) =>
    html(
      "tr",
      { class: standsOut ? "chosen" : n < data.few ? "thin" : "" },
      html("td", { class: "name" }, html("bdi", {}, name)),
      numberCell(n),
      numberCell(correct, (value) => value.toFixed(0)),
      numberCell(points(difficulty), signed),
      numberCell(points(effect), signed),
      html("td", {}, effect === null ? "" : `${signed(100 * low)} to ${signed(100 * high)}`),
    ),
  );
  const total = problems[0].at(-1);
  const reading =
    "Difficulty is how many points worse students do here than on the KC's other problems, given their knowledge. Teaching is the points " +
    "that a problem adds to the chance of learning: rows in bold stand out, and a dash could not be tested." +
    (total > problems.length ? ` These are ${whole(problems.length)} of its ${whole(total)} problems.` : "");
  const headings = ["Problem", "Students", "% correct", "Difficulty", "Teaching", "95% interval"];
  return [html("h3", {}, "Its problems"), html("p", {}, reading), tableOf("problems", headings, rows)];
}

function valuesOf(curve) {
  const rows = curve.map(([n, observed, low, high, fitted], at) =>
    html("tr", { class: n < data.few ? "thin" : "" }, numberCell(at + 1), numberCell(n), [observed, low, high, fitted].map((it) => numberCell(it, percent))),
  );
  const table = tableOf("learning_curve", ["Step", "Students", "Correct", "Low", "High", "BKT"], rows);
  return html("details", {}, html("summary", {}, "The values on the learning curve"), table);
}

function examplesOf(name, examples) {
  const longest = Math.max(...examples.map((example) => example[3].length));
  const figures = examples.map(([status, moment, n, answers, chances], at) => {
    const heading = `Student ${"ABCD"[at]}${status ? `: ${STATUSES[status]}` : ""}`;
    const cut = n > answers.length ? `The first ${answers.length} of ${whole(n)} steps.` : "";
    return figure(heading, answersChart(`${name}. ${heading}`, answers, moment, chances, longest), cut);
  });
  const reading =
    "They were drawn at random, not picked. ● is right and × is not. P(J) is the chance that the student just learned " +
    "the KC at that step, given all their answers. An orange line marks a likely moment of learning.";
  return [html("h3", {}, "Some students' answers"), html("p", {}, reading), html("div", { class: "pair" }, figures)];
}

function openKc(place) {
  const { curve, moments, examples, problems } = data.kcs[place];
  const [title, verdict, , rise, ...figures] = kcRows[place].cells;
  const [name, doubts, interval] = [textOf(title), title.querySelector("small"), rise.querySelector("small")];
  const nLearned = moments.reduce((sum, [, count]) => sum + count, 0);
  const said = [
    verdict.title ? [html("b", {}, `Verdict: ${verdict.textContent}.`), ` ${verdict.title}`] : [],
    interval ? ` Rise: ${rise.firstChild.textContent.trim()} points (${interval.textContent}).` : null,
  ];
  const whenReading =
    `Of ${figures[0].textContent} students, ${whole(nLearned)} probably learned it here. Each is counted at their likeliest moment, which may be ` +
    `out by a step or two.${verdict.textContent === "gradual" ? " As learning is gradual, a moment only splits a climb in two." : ""}`;
  const charts = [
    curve.length ? figure("Learning curve", learningCurve(name, curve), data.reading) : null,
    nLearned ? figure("When moments of learning come", momentsChart(name, moments, curve.length), whenReading) : null,
  ];
  show(
    name,
    html("p", {}, ...said),
    doubts && html("p", { class: "note" }, `Its estimate of knowledge is ${doubts.textContent}.`),
    html("dl", { class: "tiles" }, figures.slice(0, 6).map((cell) => html("div", {}, html("dt", {}, cell.dataset.label), html("dd", {}, cell.textContent)))),
    html("div", { class: "pair" }, charts),
    curve.length ? valuesOf(curve) : null,
    examples.length ? examplesOf(name, examples) : null,
    problems.length ? problemsOf(problems) : null,
  );
}

function searchKcs(heading) {
  const [query, matches] = [byId("search").value.trim(), matcher(byId("search").value)];
  for (const row of kcRows) row.hidden = !matches(textOf(row.cells[0]));
  const count = `${whole(kcRows.filter((row) => !row.hidden).length)} of ${whole(kcRows.length)}`;
  byId("shown").value = query ? count : "";
  byId("kc-heading").textContent = query ? `KCs that match “${query}”: ${count}` : heading;
}

if (kcRows.length) {
  const heading = byId("kc-heading").textContent;
  byId("search").addEventListener("input", () => searchKcs(heading));
  const box = byId("kc-table").parentElement;
  box.addEventListener("scroll", () => box.scrollTop > box.scrollHeight / 2 && byId("kc-table").classList.add("whole"));
  kcRows.forEach((row, place) => data.kcs[place].curve.length && row.cells[2].append(sparkline(data.kcs[place].curve)));
  document.addEventListener("click", ({ target }) => {
    const link = target.closest("[data-kc]");
    if (link) openKc(Number(link.dataset.kc));
  });
}
