// The training examples: how each slice was labelled, and a sample of it.
const LABELS = ["negative", "positive"], LABEL_COLOURS = [NO, YES];
const DROPS = {
  dropped_by_semnet: ["dropped for their types", "The Semantic Network (semnet) does not allow this relation between the two concepts' types, and no rule takes them."],
  dropped_as_no_rule_holds: ["dropped as no rule holds", "Their types suit the relation, but no rule says how to label them."],
  dropped_by_sampling: ["dropped by sampling", "Their rule would give too many examples, so it keeps a random share."],
};
const sizeOf = (slice) => sum(slice.rules.map((rule) => rule[2]));

// Each whole is followed by parts that add up to it, and each change of unit has a whole of its own.
function funnelRows({funnel, descriptions}) {
  if (!("pairs_of_spans" in funnel)) return [];
  const unit = "notes" in funnel ? "notes" : "citations", retracted = funnel.retracted ?? 0, crowded = funnel.sentences_too_crowded;
  const part = (name, about, count, colour = DROP) => ({name, about, count, colour});
  // Release 0.3.0 counted the positives among the drops too.
  const drops = Object.entries(funnel).filter(([name]) => name.startsWith("dropped") && !/by_semnet|already_positive/.test(name));
  const byTypes = funnel.pairs_of_spans - sum(drops.map(([, count]) => count)) - funnel.negatives - funnel.positives;
  const documents = [
    part("retracted", "", retracted),
    part("not read", "They lack the MeSH indexing that the recipe asks for, were not in its sample, or could not be annotated.", funnel[unit] - retracted - funnel.kept),
  ];
  return [
    {name: unit, count: funnel[unit]},
    ...documents.filter((row) => row.count),
    part("kept", `The recipe reads these. They have ${counted(funnel.sentences, "sentence")} and ${counted(funnel.mentions, "mention")} of concepts.`
      + (crowded ? ` Too crowded to pair: ${counted(crowded, "sentence")}.` : ""), funnel.kept, YES),
    {name: "pairs of spans: two mentions in a kept sentence", count: funnel.pairs_of_spans},
    ...[["dropped_by_semnet", byTypes], ...drops].map(([name, count]) =>
      part(...DROPS[name] ?? [words(name), descriptions[name.replace("dropped_as_", "")]], count)),
    part("negatives", "", funnel.negatives, NO),
    part("positives", "", funnel.positives, YES),
  ];
}

const currentSlice = (name) => data.slices.find((slice) => slice.name === name) ?? data.slices[0];
const sampleLink = (changes, text) => link({rule: "", label: "", search: "", ...changes}, "sample-title", text);

function showSlice(chosen) {
  const slice = currentSlice(chosen.slice), relation = make("i", {}, words(slice.relation));
  byId("slice").value = slice.name;
  byId("labels").replaceChildren("A ", make("b", {class: "yes"}, "positive"), " is a sentence that is taken to say that its ",
    make("mark", {class: "subject"}, "subject"), " has the relation ", relation, " to its ", make("mark", {class: "object"}, "object"), ". A ",
    make("b", {class: "no"}, "negative"), " is taken not to. It may still be a true sentence, or have the two the other way round.");
  bars("funnel", funnelRows(slice), "These examples were aligned from a labelled set, not filtered by a recipe.");
  bars("rules", slice.rules.toSorted((a, b) => b[1] - a[1]).map(([rule, label, count]) => ({
    name: make("span", {}, sampleLink({rule, label: `${label}`}, words(rule)), make("span", {class: label ? "yes" : "no"}, ` ${LABELS[label]}`)),
    about: slice.descriptions[rule] || "Its recipe gives no description, or the recipe's file was not found.", count, colour: LABEL_COLOURS[label],
  })), "No rule held.");
  const pairs = (slice.pairs ?? []).map(([subject, object, count]) =>
    ({name: sampleLink({search: `${subject} ${object}`}, `${subject} → ${object}`), count, colour: YES}));
  bars("pairs", pairs, slice.pairs ? "There are none." : "Clinical text needs --clinical.");
  const years = new Map(slice.years.map(([year]) => [year, [year, 0, 0]]));
  for (const [year, label, count] of slice.years) years.get(year)[2 - label] = count;
  byId("years").replaceChildren(yearChart([...years.values()], "Examples", ["positive", "negative"]));
  const rules = [...new Set(slice.rules.map(([rule]) => rule))];
  byId("rule").replaceChildren(make("option", {value: ""}, "any rule"), ...rules.map((rule) => make("option", {value: rule}, words(rule))));
}

function exampleRow(slice, [label, rule, id, subject, object, sentence, ...spans]) {
  return make("tr", {},
    make("td", {class: label ? "yes" : "no"}, LABELS[label]),
    cell(make("div", {class: "sentence"}, ...highlighted(sentence, spans)), quiet(`${subject} → ${object}`)),
    make("td", {class: "quiet", title: slice.descriptions[rule] ?? ""}, words(rule)),
    make("td", {class: "quiet"}, citation(id, slice.isClinical)));
}

function showSample(chosen) {
  const slice = currentSlice(chosen.slice), sample = slice.sample ?? [];
  const [search, wantedLabel, wantedRule] = ["search", "label", "rule"].map((id) => {
    byId(id).value = chosen[id] ?? "";
    if (byId(id).selectedIndex < 0) byId(id).value = "";
    return byId(id).value;
  });
  slice.texts ??= sample.map((row) => folded(row.slice(2, 6).join(" ")));
  const matches = searchFor(search);
  const found = sample.filter(([label, rule], at) => [`${label}`, ""].includes(wantedLabel) && [rule, ""].includes(wantedRule) && matches(slice.texts[at]));
  showGradually(byId("sample"), byId("more"), found, 15, (row) => exampleRow(slice, row));
  const rest = command("export", "--recipe", slice.recipe, "--relation", slice.relation, slice.isClinical && "--clinical", "--format", "csv", "--out", "examples.csv");
  byId("shown").replaceChildren(...(!slice.sample ? ["Clinical text needs --clinical."] : [
    wantedRule && slice.descriptions[wantedRule] ? make("div", {}, make("b", {}, words(wantedRule)), `: ${slice.descriptions[wantedRule]}`) : "",
    found.length ? `${number(found.length)} of ${number(sample.length)} in the sample. ` : "No example in the sample matches. ",
    ...(sample.length < sizeOf(slice) ? [`Only a sample of ${number(sample.length)} is searched here; all ${number(sizeOf(slice))} are in `, rest] : []),
  ]));
}

function setUpExamples() {
  bars("slices", data.slices.map((slice) => ({name: slice.name, count: sizeOf(slice), colour: DROP})), "There are none; run msds extract.");
  byId("totals").textContent = `The lake has ${counted(sum(data.slices.map(sizeOf)), "example")} for models to learn from. `
    + "A recipe, which is a list of rules, labelled them from MeSH indexing and known pairs. No person has checked the labels.";
  if (!data.slices.length) {
    byId("by-slice").remove();
    return [];
  }
  byId("slice").append(...data.slices.map((slice) => make("option", {value: slice.name}, slice.name)));
  byId("slice").onchange = () => choose({slice: byId("slice").value, rule: ""});
  for (const id of ["label", "rule"]) byId(id).onchange = () => choose({[id]: byId(id).value});
  byId("search").oninput = () => choose({search: byId("search").value}, !state().search);
  return [[showSlice, ["slice"]], [showSample, ["slice", "search", "label", "rule"]]];
}
