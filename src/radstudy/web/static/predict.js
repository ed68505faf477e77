import { ask } from "./server.js";
import { startViewer } from "./viewer.js";

// The form is sent from here because a new page could not keep the chosen files.
export function predictInPlace(form) {
  const [result, status] = [document.getElementById("prediction"), form.querySelector("[role=status]")];
  let edits = 0;
  fetch(form.dataset.prepare, { method: "POST" });

  form.addEventListener("input", ({ target }) => {
    edits += 1;
    result.replaceChildren(); // it belongs to other inputs
    for (const other of target.closest("[data-either]")?.querySelectorAll("input") ?? []) {
      if (other !== target) other.value = "";
    }
  });

  form.addEventListener("submit", async (event) => {
    event.preventDefault();
    if (status.textContent) return;
    const [body, asked] = [new FormData(form), edits];
    const largest = [...body].reduce((most, entry) => ((entry[1].size ?? 0) > (most[1].size ?? 0) ? entry : most));
    if ([...body.values()].reduce((sum, value) => sum + (value.size ?? 0), 0) > form.dataset.mostBytes) {
      return showErrors(form, { [largest[0].replace(/:folder$/, "")]: form.dataset.tooLarge });
    }
    showErrors(form, {});
    result.replaceChildren();
    status.textContent = "Working…";
    try {
      const response = await ask(form.action, { method: "POST", body });
      const answer = await (response.ok ? response.text() : response.json());
      if (!response.ok) showErrors(form, answer);
      else if (asked === edits) showResult(result, answer);
    } catch (failure) {
      showErrors(form, { form: failure.message });
    }
    status.textContent = "";
  });
}

function showResult(place, html) {
  place.innerHTML = html;
  place.querySelectorAll(".viewer").forEach((viewer) => startViewer(viewer, viewer.querySelector(".corner").textContent));
  place.focus({ preventScroll: true });
  place.scrollIntoView();
}

function showErrors(form, errors) {
  for (const line of form.querySelectorAll(".error")) {
    const field = line.id.replace(/-error$/, "");
    line.textContent = errors[field] ?? "";
    document.getElementById(field).ariaInvalid = field in errors ? "true" : null;
  }
  form.querySelector("[aria-invalid]")?.focus();
}

// The keyboard keeps its place on the new page, so arrow keys can go through the options.
export function submitWhenChosen(select) {
  select.addEventListener("change", () => select.form.submit());
  if (new URLSearchParams(location.search).has(select.name)) select.focus();
}
