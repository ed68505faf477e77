// When a column is chosen, offer its values to tick. None is ever ticked for the user.
export function offerLevels(form) {
  const levels = new Map(JSON.parse(form.dataset.levels));
  for (const place of form.querySelectorAll("[data-levels-of]")) {
    const column = document.getElementById(place.dataset.levelsOf);
    column.addEventListener("change", () => {
      place.replaceChildren(...(levels.get(column.value) ?? []).map((level) => tick(place.dataset.ticks, ...level)));
    });
  }
  const outcome = document.getElementById("outcome");
  outcome.addEventListener("change", () => {
    form.querySelector("[data-threshold]").hidden = !JSON.parse(form.dataset.measurements).includes(outcome.value);
    form.elements.limit.value = "";
  });
}

export function warnOfUnsaved(form) {
  let unsaved = form.dataset.unsaved === "yes";
  form.addEventListener("input", () => (unsaved = true));
  form.addEventListener("submit", () => (unsaved = false));
  addEventListener("beforeunload", (event) => unsaved && event.preventDefault());
}

function tick(name, value, count) {
  const make = (tag, properties) => Object.assign(document.createElement(tag), properties);
  const [label, text] = [make("label", { className: "tick" }), make("span")];
  text.append(`${value} `, make("span", { className: "soft", textContent: `(${count} patient${count === 1 ? "" : "s"})` }));
  label.append(make("input", { type: "checkbox", name, value }), text);
  return label;
}
