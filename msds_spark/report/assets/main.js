// Each view names the choices that it depends on, and is drawn again only when one of those changes.
const views = [...setUpFacts(), ...setUpExamples()], drawn = new Map();

function show() {
  const chosen = state();
  for (const [draw, names] of views) {
    const choices = JSON.stringify(names.map((name) => chosen[name]));
    if (drawn.get(draw) !== choices) draw(chosen);
    drawn.set(draw, choices);
  }
}

document.title = byId("title").textContent = `${data.lake}: msds-spark report`;
if (!data.isInvented) byId("invented").remove();
for (const button of document.querySelectorAll("nav button")) button.onclick = () => goTo(button.dataset.section);
bars("tables", data.tables.map(([name, count]) => ({name, count, colour: DROP})), "There are none.");
showModels();
addEventListener("popstate", show);
show();
