// Each page's behaviour is switched on by an attribute in its HTML.
import { offerLevels, warnOfUnsaved } from "./setup.js";
import { browsePatients } from "./check.js";
import { followProgress } from "./progress.js";
import { predictInPlace, submitWhenChosen } from "./predict.js";

// A second click would save a second study, or meet the first save as a change made elsewhere.
function sendOnce(form) {
  let sent = false;
  addEventListener("pageshow", () => (sent = false));
  form.addEventListener("submit", (event) => (sent ? event.preventDefault() : (sent = true)));
}

const behaviours = {
  "form[method=post]:not([data-predict])": sendOnce,
  "[data-levels]": offerLevels,
  "[data-unsaved]": warnOfUnsaved,
  "#patient": browsePatients,
  "[data-progress]": followProgress,
  "[data-predict]": predictInPlace,
  "[data-submits]": submitWhenChosen,
};
for (const [selector, start] of Object.entries(behaviours)) {
  document.querySelectorAll(selector).forEach(start);
}
document.querySelector("[aria-invalid]")?.focus();
