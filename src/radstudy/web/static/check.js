import { ask, showFailure } from "./server.js";
import { startViewer } from "./viewer.js";

export function browsePatients(patient) {
  const block = document.getElementById("block");
  const place = document.querySelector("[data-viewer-from]");
  let loading = false;

  // One at a time, then the latest choice: holding down an arrow key must not queue every patient's scan.
  async function show() {
    const chosen = () => ({ patient: patient.value, block: block.value });
    if (!place || loading) return;
    const asked = chosen();
    loading = true;
    place.setAttribute("aria-busy", "true");
    try {
      place.innerHTML = await (await ask(withQuery(place.dataset.viewerFrom, asked))).text();
      place.querySelectorAll(".viewer").forEach((viewer) => startViewer(viewer, asked.block));
    } catch (failure) {
      showFailure(place, failure);
    }
    loading = false;
    place.removeAttribute("aria-busy");
    if (JSON.stringify(asked) !== JSON.stringify(chosen())) show();
  }

  function choose() {
    const here = location.href.replace("/check/exclude", "/check");
    history.replaceState(null, "", withQuery(here, { patient: patient.value, block: block?.value ?? "" }));
    show();
  }

  patient.addEventListener("change", choose);
  block?.addEventListener("change", choose);
  for (const button of document.querySelectorAll("[data-step]")) {
    button.addEventListener("click", () => {
      patient.selectedIndex = (patient.selectedIndex + Number(button.dataset.step) + patient.length) % patient.length;
      choose();
    });
  }
  for (const link of document.querySelectorAll("[data-patient]")) {
    link.addEventListener("click", (event) => {
      event.preventDefault();
      patient.value = link.dataset.patient;
      choose();
      document.getElementById("outlines").scrollIntoView();
      patient.focus();
    });
  }
  show();
}

function withQuery(address, values) {
  const url = new URL(address, location.href);
  Object.entries(values).forEach(([key, value]) => url.searchParams.set(key, value));
  return url;
}
