// The models' scores. Each curve has a hue of its own, and neighbours differ in their dashes too.
const stroke = (at) => ({
  fill: "none", stroke: `hsl(${(215 + 137.5 * at) % 360} 70% 45%)`, "stroke-width": 2, "stroke-dasharray": ["none", "7 3", "2 3"][Math.floor(at / 3) % 3],
});

function showModels() {
  byId("remarks").textContent = data.remarks.join(" ") || (data.scores.length ? "" : "No model of this lake was found in it, beside it or in the working folder. Name one with --models.");
  if (!data.scores.length) return byId("scored").remove();
  const x = (recall) => 50 + 355 * recall, y = (precision) => 260 - 250 * precision;
  byId("curves").append(
    ...[0, 0.25, 0.5, 0.75, 1].flatMap((at) => [
      make("line", {x1: x(0), x2: x(1), y1: y(at), y2: y(at), stroke: "var(--line)"}),
      make("text", {x: 44, y: y(at) + 4, "text-anchor": "end"}, 100 * at),
      make("text", {x: x(at), y: 276, "text-anchor": "middle"}, 100 * at)]),
    make("text", {x: x(0.5), y: 295, "text-anchor": "middle"}, "recall (%)"),
    make("text", {transform: "translate(11 175) rotate(-90)"}, "precision (%)"),
    ...data.scores.flatMap(({curve}, at) =>
      curve.length ? make("polyline", {points: curve.map(([r, p]) => `${x(r)},${y(p)}`).join(" "), ...stroke(at)}) : []));
  const figure = (value) => make("td", {class: "number"}, value === undefined ? "–" : (100 * value).toFixed(1));
  byId("scores").append(...data.scores.map(({model, relation, on, pr_auc, f1, curve}, at) => make("tr", {},
    cell(curve.length ? make("svg", {class: "swatch"}, make("line", {x1: 0, x2: 34, y1: 5, y2: 5, ...stroke(at)})) : "", `${model} (${relation}), on ${on}`),
    figure(pr_auc), figure(f1))));
}
