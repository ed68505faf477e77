const element = (id) => document.getElementById(id);
const logit = (p) => Math.log(p / (1 - p));
const expit = (x) => 1 / (1 + Math.exp(-x));
const percent = (p) => (p < 0.001 ? "<0.1%" : p > 0.999 ? ">99.9%" : `${(100 * p).toFixed(1)}%`);

const operations = {
  scale: (x, [centre, spread]) => (x - centre) / spread,
  replace: (x, [low, high, substitute]) => (x < low || x > high ? substitute : x),
  curve(x, [xs, ys]) {
    const next = xs.findIndex((knot) => knot > x);
    if (next <= 0) return next === 0 ? ys[0] : ys[ys.length - 1];
    return ys[next - 1] + ((ys[next] - ys[next - 1]) * (x - xs[next - 1])) / (xs[next] - xs[next - 1]);
  },
};

// NaN unless the text is one plain number. "1,250" could be either of two, so a comma is refused.
function number(text) {
  const plain = text.normalize("NFKC").replaceAll("−", "-").trim();
  return /^[+-]?(\d+\.?\d*|\.\d+)(e[+-]?\d{1,2})?$/i.test(plain) ? Number(plain) : NaN;
}

// The term's log-odds, NaN while it cannot be worked out, and what to tell the user.
function effect(term, text, unknown) {
  if (unknown) return [term.ifBlank, ""];
  if (text.trim() === "") return [NaN, ""];
  if (term.levels.length) return [term.effects[Number(text)], ""];
  const value = number(text);
  if (Number.isNaN(value)) return [NaN, "Type a number, with a point for decimals and no unit."];
  const prepared = term.operations.reduce((x, [kind, constants]) => operations[kind](x, constants), value);
  const unusual = value < term.range[0] || value > term.range[1];
  return [term.weight * prepared, unusual ? "Outside the training range: check the value and its unit." : ""];
}

function prevalenceShift() {
  const text = element("prevalence").value.replace("%", "");
  const stated = text.trim() === "" ? model.prevalence : number(text) / 100;
  const valid = stated > 0 && stated < 1;
  element("prevalence-flag").textContent = valid ? "" : "Type a percentage above 0 and below 100.";
  return valid ? logit(stated) - logit(model.prevalence) : NaN;
}

function update() {
  let score = model.intercept;
  let total = 0;
  model.terms.forEach((term, i) => {
    const field = element(`input-${i}`);
    field.disabled = Boolean(element(`input-${i}-unknown`)?.checked);
    const [logOdds, flag] = effect(term, field.value, field.disabled);
    const points = (logOdds - term.least) * model.pointsPerLogOdds;
    const bar = element(`input-${i}-points`);
    bar.textContent = Number.isNaN(points) ? "" : `${Math.round(points)} points`;
    bar.style.backgroundSize = `${Math.min(Math.max(points || 0, 0), 100)}% 5px`;
    element(`input-${i}-flag`).textContent = flag;
    score += logOdds;
    total += points;
  });
  const shift = prevalenceShift();
  const probability = expit(score + shift);
  const isCase = expit(score) >= model.cutoff;
  const cutoff = percent(expit(logit(model.cutoff) + shift));
  element("probability").dataset.value = probability;
  element("probability").textContent = Number.isNaN(probability) ? "–" : percent(probability);
  element("verdict").textContent = Number.isNaN(probability)
    ? "Fill in every field to see the probability."
    : `${Math.round(total)} points in total. ${isCase ? "At or above" : "Below"} the cut-off of ${cutoff}, ` +
      `so classed as: ${model.classes[Number(isCase)]}.`;
}

document.querySelector("form").addEventListener("input", update);
document.querySelector("form").addEventListener("submit", (event) => event.preventDefault());
update();
