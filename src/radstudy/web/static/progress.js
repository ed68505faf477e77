import { ask, showFailure } from "./server.js";

export async function followProgress(place) {
  try {
    const response = await ask(place.dataset.progress);
    if (response.status === 204) return location.replace(thenWithPatient(place.dataset.then));
    place.innerHTML = await response.text();
  } catch (failure) {
    showFailure(place, failure);
  }
  setTimeout(followProgress, 600, place);
}

// Whoever is looking through the outlines during a check stays with their patient.
function thenWithPatient(address) {
  const then = new URL(address, location.href);
  for (const [key, value] of new URLSearchParams(location.search)) {
    if (key === "patient" || key === "block") then.searchParams.set(key, value);
  }
  return then;
}
