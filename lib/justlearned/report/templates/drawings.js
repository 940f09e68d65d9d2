// The charts that open on demand. Each carries its own colours, so that a saved one looks the same.

const [BLUE, ORANGE, GREEN, GREY, PALE, INK] = ["#1f63b5", "#d9730d", "#1b8a6b", "#7b8591", "#e4e8ec", "#27303a"];
const [WIDTH, LEFT, RIGHT] = [440, 52, 10];
const percent = (share) => `${Math.round(100 * share)}%`;

const label = (x, y, text, more = {}) => svg("text", { x, y, fill: INK, "text-anchor": "middle", ...more }, text);
const line = (points, stroke, more = {}) => svg("polyline", { points: points.join(" "), stroke, fill: "none", ...more });
const tip = (text) => svg("title", {}, text);

function canvas(title, height, ...parts) {
  const look = { viewBox: `0 0 ${WIDTH} ${height}`, role: "img", "font-family": "sans-serif", "font-size": 12 };
  return svg("svg", look, tip(title), svg("rect", { width: WIDTH, height, fill: "white" }), ...parts);
}

// The middle of each of n steps, counted from 1, and the room that each has.
function steps(n) {
  const room = (WIDTH - LEFT - RIGHT) / n;
  return { x: (step) => LEFT + room * (step - 0.5), room };
}

function stepAxis(n, y, title, last = String(n)) {
  const [x, every] = [steps(n).x, n <= 12 ? 1 : n <= 20 ? 2 : n <= 50 ? 5 : 10];
  const ticks = Array.from({ length: n }, (_, at) => at + 1).filter((step) => step === 1 || step % every === 0);
  const marks = ticks.map((step) => label(x(step), y + 14, step === n ? last : String(step), { "font-size": 11 }));
  return [line([[LEFT, y], [WIDTH - RIGHT, y]], GREY), ...marks, label((WIDTH + LEFT) / 2, y + 30, title)];
}

function valueAxis(top, bottom, title, ticks) {
  const rules = ticks.flatMap(([share, text]) => {
    const y = bottom + (top - bottom) * share;
    return [line([[LEFT, y], [WIDTH - RIGHT, y]], PALE), label(LEFT - 4, y + 4, text, { "text-anchor": "end", "font-size": 11 })];
  });
  return [...rules, label(0, 0, title, { transform: `translate(12 ${(top + bottom) / 2}) rotate(-90)` })];
}

function bars(values, top, bottom, most, colour, describe) {
  const { x, room } = steps(values.length);
  return values.map((value, at) => {
    const [height, width] = [((bottom - top) * value) / most, Math.min(0.7 * room, 24)];
    return svg("rect", { x: x(at + 1) - width / 2, y: bottom - height, width, height, fill: colour(at + 1) }, tip(describe(value, at + 1)));
  });
}

function learningCurve(title, points) {
  const [x, y] = [steps(points.length).x, (share) => 190 - 160 * share];
  const along = (column) => points.map((point, at) => [x(at + 1), y(point[column])]);
  const dots = points.map(([n, observed, low, high], at) =>
    svg(
      "circle",
      { cx: x(at + 1), cy: y(observed), r: 3.5, stroke: BLUE, fill: n < data.few ? "white" : BLUE },
      tip(`Step ${at + 1}: ${percent(observed)} (${percent(low)} to ${percent(high)}) of ${whole(n)} students`),
    ),
  );
  const counts = points.map(([n]) => n);
  return canvas(
    title,
    292,
    label(LEFT, 16, "— observed", { fill: BLUE, "text-anchor": "start" }),
    label(LEFT + 90, 16, "- - BKT's prediction", { fill: ORANGE, "text-anchor": "start" }),
    valueAxis(30, 190, "Correct", [0, 0.25, 0.5, 0.75, 1].map((share) => [share, percent(share)])),
    line([...along(2), ...along(3).reverse()], "none", { fill: BLUE, "fill-opacity": 0.15 }),
    line(along(4), ORANGE, { "stroke-dasharray": "5 4", "stroke-width": 1.5 }),
    line(along(1), BLUE, { "stroke-width": 1.5 }),
    dots,
    valueAxis(212, 254, "Students", [[1, whole(counts[0])]]),
    bars(counts, 212, 254, counts[0], () => GREY, (n, step) => `Step ${step}: ${whole(n)} students`),
    stepAxis(points.length, 254, "Step on this KC"),
  );
}

function momentsChart(title, moments, n) {
  const counts = Array.from({ length: n }, (_, at) => moments.find(([step]) => step === at + 1)?.[1] ?? 0);
  const [most, isThin] = [Math.max(...counts), counts.reduce((a, b) => a + b) < data.few];
  return canvas(
    title,
    200,
    valueAxis(14, 162, "Students", [[0, "0"], [1, whole(most)]]),
    bars(counts, 14, 162, most, () => (isThin ? PALE : BLUE), (count, step) => `After step ${step}: ${whole(count)}`),
    stepAxis(n, 162, "Learned just after step", n === 20 ? "20+" : String(n)),
  );
}

// One student's answers, over bars of P(J) if there are any, with the moment of learning marked.
function answersChart(title, answers, moment, chances = null, n = answers.length) {
  const [{ x, room }, bottom] = [steps(n), chances ? 84 : 34];
  const size = Math.min(15, 1.5 * room);
  const marks = [...answers].map((right, at) =>
    label(x(at + 1), 22, right === "1" ? "●" : "×", { fill: right === "1" ? GREEN : INK, "font-size": size }),
  );
  const divide = x(moment + 0.5);
  const padded = chances && Array.from({ length: n }, (_, at) => chances[at] ?? 0);
  return canvas(
    title,
    bottom + 36,
    marks,
    chances ? valueAxis(34, bottom, "P(J)", [[0, "0"], [1, "1"]]) : [],
    chances ? bars(padded, 34, bottom, 100, () => BLUE, (chance, step) => `After step ${step}: ${chance}%`) : [],
    moment && moment < n ? line([[divide, 6], [divide, bottom]], ORANGE, { "stroke-width": 2 }) : null,
    stepAxis(n, bottom, "Step on this KC"),
  );
}

function sparkline(points) {
  const enough = points.filter(([n]) => n >= Math.min(5, points[0][0]));
  const path = [enough[0], ...enough].map(([, observed], at) => `${Math.max(at, 1) * 5},${30 - 30 * observed}`);
  const look = { viewBox: "0 -3 105 36", class: "spark", role: "img", "aria-label": "Share correct by step" };
  return svg("svg", look, svg("path", { d: "M0 0H105M0 30H105" }), svg("polyline", { points: path.join(" ") }));
}

function figure(heading, drawing, reading) {
  const saving = tool("Save as SVG", () => save("chart.svg", new XMLSerializer().serializeToString(drawing), "image/svg+xml"));
  return html("figure", {}, html("h4", {}, heading), drawing, reading ? html("figcaption", {}, reading) : null, saving);
}

for (const image of document.querySelectorAll("figure img")) {
  const bytes = () => Uint8Array.from(atob(image.src.split(",")[1]), (letter) => letter.charCodeAt(0));
  image.parentElement.append(tool("Save as SVG", () => save(`${plain(image.alt).trim()}.svg`, bytes(), "image/svg+xml")));
}
