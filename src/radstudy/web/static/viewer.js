// The viewer is a form, and its picture is the server's answer to that form.
const STEPS = { ArrowUp: 1, ArrowRight: 1, ArrowDown: -1, ArrowLeft: -1, PageUp: 10, PageDown: -10, Home: -1e6, End: 1e6 };
const WHEEL_PER_SLICE = 40; // a trackpad sends many small turns

export function startViewer(form, block) {
  const { index, level, width, zoom } = form.elements;
  const [screen, picture, preset, error] = [".screen", "img", "[data-window]", ".error"].map((s) => form.querySelector(s));
  const memory = `viewer ${block}`;
  let loading = false;

  // One slice at a time, then the latest: fast scrolling skips slices and never falls behind.
  function draw() {
    form.querySelector("output").value = index.valueAsNumber + 1;
    error.textContent = form.checkValidity() ? "" : "Give a number for the level, and one above 0 for the width.";
    const address = `${form.action}?${new URLSearchParams(new FormData(form))}`;
    if (loading || error.textContent || picture.src === address) return;
    loading = true;
    picture.src = address;
  }

  function usePreset() {
    const chosen = preset.selectedOptions[0].dataset;
    if (chosen.width) [level.value, width.value] = [chosen.level, chosen.width];
  }

  function step(slices) {
    index.valueAsNumber += slices;
    draw();
  }

  picture.addEventListener("load", () => {
    loading = false;
    picture.hidden = false;
    draw();
  });
  picture.addEventListener("error", () => {
    loading = false;
    picture.hidden = true;
    error.textContent = "This scan is no longer in memory. Open it again.";
  });
  form.addEventListener("submit", (event) => event.preventDefault());
  form.addEventListener("input", ({ target }) => {
    if (target === preset) usePreset();
    if (target === level || target === width) preset.value = "Custom";
    sessionStorage.setItem(memory, JSON.stringify([preset.value, level.value, width.value, zoom?.checked]));
    draw();
  });
  screen.addEventListener("keydown", (event) => {
    if (!(event.key in STEPS)) return;
    event.preventDefault();
    step(STEPS[event.key]);
  });
  let turned = 0;
  screen.addEventListener("wheel", (event) => {
    if (event.ctrlKey || index.max === "0") return;
    event.preventDefault();
    turned += event.deltaMode === event.DOM_DELTA_PIXEL ? event.deltaY : event.deltaY * WHEEL_PER_SLICE;
    if (Math.abs(turned) < WHEEL_PER_SLICE) return;
    step(-Math.sign(turned));
    turned = 0;
  }, { passive: false });

  // The window and the zoom stay as they were from one patient to the next.
  const [name, ...kept] = JSON.parse(sessionStorage.getItem(memory)) ?? [];
  if ([...preset.options].some((option) => option.value === name)) {
    [preset.value, level.value, width.value] = [name, ...kept];
    if (zoom) zoom.checked = kept[2];
    usePreset();
  }
  draw();
}
