// What every section uses: making elements, searching, charts, and the state that is kept in the address.
const data = JSON.parse(document.getElementById("data").textContent);
const byId = (id) => document.getElementById(id);
const YES = "var(--yes)", NO = "var(--no)", DROP = "var(--drop)";
const number = (value) => value.toLocaleString("en-US");
const counted = (count, noun, plural = `${noun}s`) => `${number(count)} ${count === 1 ? noun : plural}`;
const words = (name) => name.replaceAll("_", " ");
const sum = (values) => values.reduce((a, b) => a + b, 0);

// Strings become text nodes, never markup.
function make(tag, attributes, ...children) {
  const isSvg = ["svg", "rect", "text", "polyline", "line", "title"].includes(tag);
  const node = isSvg ? document.createElementNS("http://www.w3.org/2000/svg", tag) : document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  node.append(...children);
  return node;
}
const cell = (...children) => make("td", {}, ...children);
const quiet = (...children) => make("div", {class: "quiet"}, ...children);
const shellWord = (word) => /^[\w.:-]+$/.test(word) ? word : `'${word.replaceAll("'", "'\\''")}'`;
const command = (...parts) => make("code", {}, `msds ${parts.filter(Boolean).map(shellWord).join(" ")} --lake ${data.lakeArgument}`);

// Every choice is in the address, so that Back and a copied link show the same thing as the controls do.
const state = () => Object.fromEntries(new URLSearchParams(location.hash.slice(1)));
const address = (changes) => `#${new URLSearchParams(Object.entries({...state(), ...changes}).filter(([, value]) => value))}`;

function choose(changes, isNewStep = true) {
  history[isNewStep ? "pushState" : "replaceState"](null, "", address(changes));
  show();
}

function link(changes, target, ...children) {
  const node = make("a", {href: address(changes)}, ...children);
  node.onclick = (event) => {
    if (event.ctrlKey || event.metaKey || event.shiftKey) return;
    event.preventDefault();
    choose(changes);
    goTo(target);
  };
  return node;
}

function goTo(id) {
  byId(id).focus({preventScroll: true});
  byId(id).scrollIntoView({block: id === "picked" ? "nearest" : "start"});
}

// A search finds all of its words in any order, whatever their case, accents and punctuation.
const folded = (text) => text.normalize("NFKD").toLowerCase().replace(/\p{M}|['’‘ʼ]s\b|['’‘ʼ]/gu, "").replace(/[^\p{L}\p{N}]+/gu, " ").trim();
const searchFor = (query) => {
  const wanted = folded(query).split(" ");
  return (foldedText) => wanted.every((word) => foldedText.includes(word));
};

// The rows come a few at a time, and the keyboard goes on from the first new one.
function showGradually(holder, button, items, first, makeRow) {
  const add = (count) => {
    const rows = items.slice(holder.children.length, holder.children.length + count).map(makeRow);
    holder.append(...rows);
    button.hidden = holder.children.length >= items.length;
    button.textContent = `Show more (${number(items.length - holder.children.length)} left)`;
    return rows[0];
  };
  holder.replaceChildren();
  add(first);
  button.onclick = () => {
    const row = add(40), summary = row.querySelector("summary");
    if (!summary) row.tabIndex = -1;
    (summary ?? row).focus();
  };
}

function highlighted(sentence, spans) {
  const letters = [...sentence];  // offsets count code points
  const edges = [...new Set([0, letters.length, ...spans.map(Number)])].sort((a, b) => a - b);
  return edges.slice(1).map((end, at) => {
    const text = letters.slice(edges[at], end).join("");
    const roles = ["subject", "object"].filter((_, side) => spans[2 * side] < end && end <= spans[2 * side + 1]);
    return roles.length ? make("mark", {class: roles.join(" ")}, text) : text;
  });
}

function citation(id, isClinical) {
  if (isClinical) return `note ${id}`;
  if (id >= data.firstInventedPmid) return `invented article ${id}`;
  return make("a", {href: `https://pubmed.ncbi.nlm.nih.gov/${encodeURIComponent(id)}/`, rel: "noreferrer", target: "_blank"}, `PMID ${id}`);
}

// Each row is {name, about, count, colour}. One with no colour is a whole, which the rows below it are parts of.
function bars(id, rows, ifNone) {
  let most = Math.max(1, ...rows.map((row) => row.count));
  const made = rows.map(({name, about, count, colour}) => {
    if (!colour) most = Math.max(1, count);
    const bar = colour ? make("div", {style: `width:${100 * count / most}%;background:${colour}`}) : "";
    return make("tr", colour ? {} : {class: "whole"},
      cell(name, about ? quiet(about) : ""), make("td", {class: "number"}, number(count)), make("td", {class: "bar"}, bar));
  });
  byId(id).replaceChildren(...(made.length ? made : [make("tr", {}, make("td", {class: "quiet"}, ifNone))]));
}

// Each row is [year, count above the line, count below it]. This draws them between the given edges.
function yearBars(rows, [first, last], {left, right, top, bottom}, names) {
  const above = Math.max(0, ...rows.map((row) => row[1])), below = Math.max(0, ...rows.map((row) => row[2]));
  const step = (right - left) / (last - first + 1), scale = (bottom - top) / Math.max(3, above + below), zero = bottom - below * scale;
  const width = Math.min(24, Math.max(1.5, 0.8 * step)), x = (year) => left + (year - first + 0.5) * step;
  const shapes = rows.flatMap(([year, ...counts]) => counts.flatMap((count, side) => count ? make("rect",
    {x: x(year) - width / 2, y: side ? zero : zero - count * scale, width, height: count * scale, fill: side ? NO : YES},
    make("title", {}, `${year}: ${number(count)} ${names[side]}`)) : []));
  return {x, y: (count) => zero - count * scale, above, below, shapes: [make("line", {x1: left, x2: right, y1: zero, y2: zero, stroke: "var(--line)"}), ...shapes]};
}

function yearChart(rows, unit, names) {
  if (!rows.length) return quiet("No years are known.");
  const first = rows[0][0], last = rows.at(-1)[0];
  const {x, y, above, below, shapes} = yearBars(rows, [first, last], {left: 52, right: 385, top: 10, bottom: 130}, names);
  const every = [1, 2, 5, 10, 20, 50, 100].find((gap) => (last - first) / gap <= 6) ?? 2000;
  const years = Array.from({length: last - first + 1}, (_, at) => first + at).filter((year) => year % every === 0);
  const ticks = [above, -below].filter((count) => Math.abs(y(count) - y(0)) > 11).concat(0);
  return make("figure", {},
    make("svg", {viewBox: "0 0 400 155", role: "img", "aria-label": `${unit} in each year from ${first} to ${last}`}, ...shapes,
      ...ticks.map((count) => make("text", {x: 46, y: y(count) + 4, "text-anchor": "end"}, number(Math.abs(count)))),
      ...years.map((year) => make("text", {x: x(year), y: 150, "text-anchor": "middle"}, year))),
    make("figcaption", {class: "quiet"}, `${unit} a year: `,
      make("span", {class: "yes"}, `■ ${names[0]}`), " above the line, ", make("span", {class: "no"}, `■ ${names[1]}`), " below it"));
}
