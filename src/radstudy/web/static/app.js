// Each page's behaviour is switched on by an attribute in its HTML.
import { offerLevels, warnOfUnsaved } from "./setup.js";
import { browsePatients } from "./check.js";
import { followProgress } from "./progress.js";
import { predictInPlace, submitWhenChosen } from "./predict.js";

const behaviours = {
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
