// Asks the server for a part of a page. Failures become sentences for the user.
export async function ask(address, options) {
  const response = await fetch(address, options).catch(() => null);
  if (!response) {
    const cause = options?.body ? "A chosen file has changed since, or radstudy" : "radstudy";
    throw new Error(`${cause} is not answering. If it was stopped, start it again with \`radstudy serve\`.`);
  }
  if (response.status === 403) throw new Error(await response.text());
  if (!response.ok && !response.headers.get("content-type")?.includes("json")) {
    const page = new DOMParser().parseFromString(await response.text(), "text/html");
    throw new Error(page.querySelector("[role=alert]")?.textContent ?? response.statusText);
  }
  return response;
}

export function showFailure(place, failure) {
  const notice = Object.assign(document.createElement("p"), { className: "notice", textContent: failure.message });
  notice.setAttribute("role", "alert");
  place.replaceChildren(notice);
}
