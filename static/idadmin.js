// Keys, copying, progress and failed requests.
//   data-row        j and k step through these, and Enter opens the row's data-open link, or its first link
//   data-key="x"    the key clicks the element, or focuses it if it takes text; in a row, only in the current one
//   data-copy       a click copies this JSON string
//   data-stop       stops the scan whose progress line it is in
//   aria-expanded   a click on such a button flips it
//   data-bars       dragging from one of its links to another opens a query for the time that they span
//   data-decides    while this form differs from what the page previews, that preview cannot be signed off
//   data-quiet      requests from here show no progress bar
// A 4xx or 5xx reply is shown as a message.
"use strict";

const TYPING = "textarea, select, input:not([type=checkbox], [type=radio], [type=submit])";
const visible = (selector) => [...document.querySelectorAll(selector)].filter((each) => each.checkVisibility());
const currentRow = () => document.activeElement.closest("[data-row]");

function say(message) {
  const toast = document.getElementById("toast");
  toast.hidden = !message;
  toast.firstElementChild.textContent = message;
}

function step(by) {
  const rows = visible("[data-row]");
  const row = rows[Math.max(0, Math.min(rows.length - 1, rows.indexOf(currentRow()) + by))];
  (row?.querySelector("[data-open]") ?? row?.querySelector("a[href]"))?.focus({ preventScroll: true });
  row?.scrollIntoView({ block: "nearest" });
}

function press(key) {
  const inReach = (each) => [null, currentRow()].includes(each.closest("[data-row]"));
  const element = visible(`[data-key="${CSS.escape(key)}"]`).find(inReach);
  if (element?.matches(TYPING)) {
    element.focus();
    element.select?.();
  } else {
    element?.click();
  }
  return Boolean(element);
}

document.addEventListener("keydown", (event) => {
  if (event.ctrlKey || event.metaKey || event.altKey) return;
  if (event.key === "Escape") {
    say("");
    if (event.target.matches(TYPING)) event.target.blur();
  }
  if (event.target.matches(TYPING)) return;
  if (event.key === "j" || event.key === "k") step(event.key === "j" ? 1 : -1);
  else if (!event.repeat && press(event.key)) event.preventDefault();
});

async function copy(button) {
  try {
    await navigator.clipboard.writeText(JSON.parse(button.dataset.copy));
  } catch {
    return say("The browser did not allow copying. It needs HTTPS or localhost.");
  }
  const icon = button.querySelector("use");
  icon.setAttribute("href", "#icon-check");
  setTimeout(() => icon.setAttribute("href", "#icon-copy"), 1200);
}

document.addEventListener("click", (event) => {
  const button = event.target.closest("[data-copy]");
  if (button) copy(button);
  if (event.target.closest("[data-dismiss]")) say("");
  const unfolds = event.target.closest("button[aria-expanded]");
  if (unfolds) unfolds.ariaExpanded = unfolds.ariaExpanded !== "true";
});

let firstBar = null;
function draggedBars(event) {
  const bars = [...(firstBar?.parentElement.children ?? [])];
  const x = (bar) => bar.getBoundingClientRect();
  const [from, to] = [event.clientX, firstBar && x(firstBar).left + 1].sort((a, b) => a - b);
  return bars.filter((bar) => bar.classList.toggle("picked", x(bar).right > from && x(bar).left <= to));
}

document.addEventListener("mousedown", (event) => {
  firstBar = event.button === 0 ? event.target.closest("[data-bars] a") : null;
  if (firstBar) event.preventDefault();
});
document.addEventListener("mousemove", draggedBars);
document.addEventListener("mouseup", (event) => {
  const bars = draggedBars(event);
  firstBar = null;
  bars.forEach((bar) => bar.classList.remove("picked"));
  if (bars.length < 2) return;
  // Each bar's query ends with its after: and its before:.
  const [first, last] = [bars[0], bars.at(-1)].map((bar) => new URL(bar.getAttribute("href"), location.href));
  first.searchParams.set("q", first.searchParams.get("q").replace(/\S+$/, last.searchParams.get("q").split(" ").pop()));
  location.assign(first);
});

function stop(event) {
  const line = event.target.closest("[data-stop]")?.parentElement;
  if (!line) return;
  event.preventDefault();
  line.classList.remove("loading");
  line.querySelector("button.when-stopped").focus();
}

// A step may replace the button before the mouse comes up again, and then there is no click.
document.addEventListener("mousedown", stop);
document.addEventListener("click", stop);

// The step that was under way is dropped, so that a stopped line goes on telling what the list covers.
document.addEventListener("htmx:beforeSwap", ({ detail }) => {
  if (detail.requestConfig.elt.matches(":not(.loading):has(> [data-stop])")) detail.shouldSwap = false;
});

document.addEventListener("change", ({ target }) => {
  const form = target.closest("[data-decides]");
  if (!form) return;
  const differs = [...form.elements].some((each) => each.checked !== each.defaultChecked);
  form.querySelector("button").classList.toggle("primary", differs);
  form.querySelector("button + .help").hidden = !differs;
  for (const button of document.querySelectorAll("[data-needs-preview]")) button.disabled = differs;
});

// A link to a folded card unfolds it.
const unfold = () => document.querySelector(":target > details")?.setAttribute("open", "");
for (const moment of ["load", "hashchange"]) window.addEventListener(moment, unfold);

// The second click of a double click would send a form again, and the answer to the first would never be seen.
let sent = {};
document.addEventListener("submit", (event) => {
  if (event.defaultPrevented || event.target.method !== "post") return;
  const by = event.submitter ?? event.target;
  if (by === sent.by && event.timeStamp - sent.at < 2000) event.preventDefault();
  else sent = { by, at: event.timeStamp };
});

let waiting = 0;
function wait(by) {
  waiting += by;
  document.body.classList.toggle("busy", waiting > 0);
}

document.addEventListener("htmx:beforeSend", ({ detail }) => {
  if (detail.elt.closest("[data-quiet]")) return;
  wait(1);
  detail.xhr.addEventListener("loadend", () => wait(-1));
});

function fail(element, message) {
  say(message);
  if (element.matches(".loading:not(:has([data-stop]))")) element.replaceChildren(message);
  element.classList.remove("loading");
}

document.addEventListener("htmx:responseError", ({ detail: { elt, xhr } }) => {
  if (xhr.getResponseHeader("Content-Type")?.startsWith("text/plain") && xhr.responseText) return fail(elt, xhr.responseText);
  const problem = new DOMParser().parseFromString(xhr.responseText, "text/html").querySelector("[data-problem]");
  const named = problem && `${problem.querySelector("h1").textContent}. ${problem.querySelector("[data-cause]").textContent}`;
  fail(elt, named ?? `The server answered ${xhr.status} ${xhr.statusText}. Reload the page to see where things stand.`);
});

document.addEventListener("htmx:sendError", ({ detail }) => {
  fail(detail.elt, "The server cannot be reached. Reload the page to see where things stand.");
});
