// The facts: pick a concept, see its facts ranked, and open one to read its evidence.
const SIDES = {asserted: "for", negated: "against", contraindicated: "against", uncertain: "uncertain"};
const VERDICTS = {asserted: "For", negated: "Against", contraindicated: "Contraindicated", uncertain: "Aim or hypothesis"};
// Each kind of fact has a heading for when nothing is picked, when its object is, and when its subject is.
const KINDS = {
  treats: ["Treatments", "What treats it", "What it treats"],
  side_effect: ["Side effects", "Drugs that cause it", "Its side effects"],
  prevents: ["Prevention", "What prevents it", "What it prevents"],
  causes: ["Other causes", "What else causes it", "What it causes"],
  diagnoses: ["Diagnosis", "What diagnoses it", "What it diagnoses"],
};
const DENIED = "Only denied or contraindicated";

function unpack(set) {
  const concepts = (set.concepts ?? []).map(([id, name, otherWords, total, above]) =>
    ({id, name, total, above, foldedName: folded(name), text: folded(`${name} ${otherWords} ${id}`), facts: []}));
  const facts = (set.facts ?? []).map(([subjectAt, relation, objectAt, counts, years, quotes]) => {
    const [documents, negated, contraindicated, uncertain, trials, humans, isSideEffect, isConflicting, isNovel] = counts;
    const [subjects, objects] = [subjectAt, objectAt].map((at) => [at, ...concepts[at].above].map((one) => concepts[one]));
    const [subject] = subjects, [object] = objects;
    const fact = {
      subject, relation, object, subjects, objects, documents, negated, contraindicated, uncertain, trials, humans,
      isConflicting, isNovel, years, quotes, kind: isSideEffect ? "side_effect" : relation,
      key: `${subject.id} ${relation} ${object.id}`, text: `${subject.text} ${relation} ${object.text}`,
    };
    for (const concept of new Set([...subjects, ...objects])) concept.facts.push(fact);
    return fact;
  });
  const years = facts.flatMap((fact) => fact.years.map(([year]) => year)).sort((a, b) => a - b);
  return {...set, isWithheld: !set.facts, concepts, facts, span: [years[0], years.at(-1)]};
}
const factSets = data.factSets.map(unpack);
const asserted = (facts) => facts.filter((fact) => fact.documents).length;
const query = (set, ...parts) =>
  command("query", ...parts, ...(factSets.length > 1 ? ["--model", set.model] : []), set.isClinical && "--clinical", "--format", "csv");
const conceptLink = (concept) => link({concept: concept.id, find: "", open: ""}, "picked", concept.name);
const chips = (title, concepts) =>
  concepts.length ? make("p", {class: "chips"}, make("span", {class: "quiet"}, title), ...concepts.map(conceptLink)) : "";

function quote(set, [verdict, id, year, journal, study, isHuman, sentence, ...spans]) {
  const about = [study !== "other" && study, isHuman === false && "not in humans", year, journal].filter(Boolean);
  const isApart = spans.includes(null) ? " The other concept is elsewhere in the document." : "";
  return make("blockquote", {class: SIDES[verdict]}, ...highlighted(sentence, spans),
    quiet(make("b", {}, VERDICTS[verdict]), ...about.map((part) => ` · ${part}`), " · ", citation(id, set.isClinical), isApart));
}

function evidenceOf(set, fact) {
  const total = fact.documents + fact.negated + fact.contraindicated + fact.uncertain, order = Object.keys(SIDES);
  const quotes = fact.quotes.toSorted((a, b) => order.indexOf(a[0]) - order.indexOf(b[0]));
  const lines = [
    fact.documents && `Of the ${counted(fact.documents, "document")} for it: ${counted(fact.trials, "randomized trial")}, ${counted(fact.humans, "study", "studies")} of humans.`,
    fact.contraindicated && `It is called contraindicated in ${counted(fact.contraindicated, "document")}.`,
    fact.isConflicting && `${fact.subject.name} is said both to treat or prevent ${fact.object.name} and to cause it.`,
    fact.isNovel && "It is novel: the known pairs that were loaded lack it.",
  ];
  const rest = quotes.length < total ? [`${number(quotes.length)} of ${counted(total, "document")} are quoted here. All are in `,
    query(set, "evidence", fact.subject.id, fact.object.id, "--exact")] : [];
  return make("div", {class: "evidence columns"},
    make("div", {}, ...quotes.map((one) => quote(set, one)), quiet(...rest)),
    make("div", {}, yearChart(fact.years, "Documents", ["for", "against"]), make("p", {}, lines.filter(Boolean).join(" ")),
      chips("More on", [fact.subject, fact.object])));
}

function factRow(set, fact) {
  const count = (value, unit, colour) =>
    make("span", {class: `number ${value ? colour : "quiet none"}`}, number(value), make("span", {class: "unit"}, ` ${unit}`));
  const conflict = fact.relation === "causes" ? "also said to treat or prevent it" : "also said to cause it";
  const {shapes} = yearBars(fact.years, set.span, {left: 0, right: 140, top: 1, bottom: 25}, ["for", "against"]);
  const row = make("details", {}, make("summary", {},
    make("span", {}, make("b", {}, fact.subject.name), ` ${words(fact.relation)} `, make("b", {}, fact.object.name),
      fact.documents ? "" : make("span", {class: "badge no"}, "no document asserts this"),
      fact.isConflicting ? make("span", {class: "badge no"}, conflict) : ""),
    count(fact.documents, "for", "yes"), count(fact.negated + fact.contraindicated, "against", "no"), count(fact.uncertain, "uncertain", "quiet"),
    make("svg", {class: "spark", viewBox: "0 0 140 26", "aria-hidden": true}, ...(fact.years.length ? shapes : []))));
  const fill = () => row.children.length === 1 && row.append(evidenceOf(set, fact));
  row.open = state().open === fact.key;
  if (row.open) fill();
  row.firstChild.onclick = () => {
    fill();
    history.replaceState(null, "", address({open: row.open ? "" : fact.key}));
  };
  return row;
}

function factGroup(set, title, facts, first) {
  const rows = make("div", {}), more = make("button", {});
  const opened = facts.findIndex((fact) => fact.key === state().open);
  showGradually(rows, more, facts, Math.max(first, opened + 1), (fact) => factRow(set, fact));
  const headings = ["For", "Against", "Uncertain", set.span[0] ? `${set.span[0]} to ${set.span[1]}` : ""];
  return make("section", {},
    make("div", {class: "fact-columns"}, make("h4", {}, title), ...headings.map((text) => make("span", {class: "quiet number"}, text))),
    rows, make("p", {}, more));
}

function grouped(facts, picked) {
  const groups = new Map([...Object.values(KINDS).flat().map((title) => [title, []])]);
  for (const fact of facts.toSorted((a, b) => !a.documents - !b.documents)) {
    const view = !picked ? 0 : fact.objects.includes(picked) ? 1 : 2;
    const title = fact.documents ? KINDS[fact.kind]?.[view] ?? words(fact.relation) : DENIED;
    groups.set(title, groups.get(title) ?? []).get(title).push(fact);
  }
  return [...groups].filter(([, members]) => members.length);
}

const most = (concepts, count, size = (one) => one.facts.length) => concepts.toSorted((a, b) => size(b) - size(a)).slice(0, count);

function conceptsNamed(set, find) {
  const matches = searchFor(find), exact = folded(find);
  const fit = (one) => 2e6 * (one.foldedName === exact) + 1e6 * matches(one.foldedName) + one.facts.length;
  return most(set.concepts.filter((one) => matches(one.text)), 8, fit);
}

function suggestions(set, find, picked) {
  if (find) return [chips("Pick one", conceptsNamed(set, find))];
  if (picked) {
    const narrower = new Set(picked.facts.flatMap((fact) => [fact.subjects, fact.objects]).filter((line) => line.includes(picked)).map(([own]) => own));
    narrower.delete(picked);
    return [make("p", {class: "chips"}, link({concept: "", open: ""}, "facts", "← All facts")), chips("It includes", most([...narrower], 8))];
  }
  const documents = (role) => (one) => sum(one.facts.filter((fact) => fact[role] === one && fact.relation === "treats").map((fact) => fact.documents));
  return Object.entries({Diseases: documents("object"), Treatments: documents("subject")})
    .map(([title, size]) => chips(title, most(set.concepts.filter(size), 6, size)));
}

function leftOut(set, facts, find, picked) {
  const held = asserted(set.facts), whole = `This page holds the ${number(held)} facts with the most evidence, of the lake's ${number(set.total)}. `;
  if (set.isWithheld) return [`The notes gave ${counted(set.total, "fact")}. Showing them needs --clinical.`];
  if (find) {
    const found = facts.length ? `${counted(facts.length, "match", "matches")}. ` : "No fact on this page matches. ";
    // The query takes one whole name, and what was typed may be part of one, or two.
    const concept = conceptsNamed(set, find)[0] ?? facts[0]?.subject;
    const rest = concept ? [`For all of them about ${concept.name}, run `, query(set, "facts-about", concept.id)]
      : ["To search the lake for one name, run ", query(set, "facts-about", find.trim())];
    return held < set.total || !facts.length ? [found, held < set.total ? whole : "", ...rest] : [found];
  }
  if (picked && asserted(facts) < picked.total) {
    return [`This page holds ${number(asserted(facts))} of its ${number(picked.total)} facts. All are in `, query(set, "facts-about", picked.id)];
  }
  if (picked) return [`${counted(picked.total, "fact")}, the best-supported first. Open one to read its evidence.`];
  return held < set.total ? [whole, "All are in ", command("export", "--format", "facts", set.isClinical && "--clinical", "--out", "facts.csv")] : [];
}

function showFacts({model, concept, find = ""}) {
  const set = factSets.find((one) => one.name === model) ?? factSets[0];
  byId("model").value = set.name;
  byId("find").value = find;
  if (!find.trim()) find = "";
  const picked = find ? undefined : set.concepts.find((one) => one.id === concept), matches = searchFor(find);
  const facts = picked?.facts ?? set.facts.filter((fact) => matches(fact.text));
  byId("facts-about").textContent = `The model "${set.model}" found ${counted(set.total, "fact")} in the ${set.isClinical ? "notes" : "abstracts"}. `
    + "No person has checked them, so open a fact and read its sentences before you rely on it.";
  byId("concepts").replaceChildren(...suggestions(set, find, picked));
  byId("picked").replaceChildren(...(picked ? [picked.name, " ", make("span", {class: "quiet"}, picked.id)] : []));
  byId("picked").hidden = !picked;
  byId("left-out").replaceChildren(...leftOut(set, facts, find, picked));
  byId("fact-groups").replaceChildren(...grouped(facts, picked).map(([title, members], at) => factGroup(set, title, members, at ? 5 : 10)));
}

function setUpFacts() {
  if (!factSets.length) {
    byId("fact-browser").remove();
    byId("facts-about").append("This lake has no facts yet. Train a model with ", command("train", "--out", "model"), ", and then run ", command("predict", "model"));
    return [];
  }
  byId("model").append(...factSets.map((set) => make("option", {value: set.name}, set.name)));
  byId("model-choice").hidden = factSets.length === 1;
  byId("model").onchange = () => choose({model: byId("model").value});
  byId("find").oninput = () => choose({find: byId("find").value, open: ""}, !state().find);
  byId("find").onkeydown = (event) => event.key === "Enter" && state().find && byId("concepts").querySelector("a")?.click();
  return [[showFacts, ["model", "concept", "find"]]];
}
