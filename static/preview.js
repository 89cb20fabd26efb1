// A preview that is replaced in place.
//   data-choices        a form whose fields decide the plan
//   data-needs-preview  a button that is off while those fields differ from the plan that is shown
//   data-unpreviewed    the note that then says so
"use strict";

const fieldsOf = (selector) => [...document.querySelectorAll(`${selector} :is(input:not([type=hidden]), textarea)`)];
const isTick = (field) => field.matches("[type=checkbox], [type=radio]");
const isChanged = (field) => (isTick(field) ? field.checked !== field.defaultChecked : field.value !== field.defaultValue);

function guard() {
  const differs = fieldsOf("[data-choices]").some(isChanged);
  for (const button of document.querySelectorAll("[data-needs-preview]")) button.disabled = differs;
  const isLoading = document.querySelector("[data-choices].htmx-request");
  for (const note of document.querySelectorAll("[data-unpreviewed]")) note.hidden = !differs || isLoading;
}

for (const name of ["input", "htmx:beforeSend", "htmx:afterRequest"]) document.addEventListener(name, guard);
window.addEventListener("pageshow", guard);

document.addEventListener("click", (event) => {
  if (event.target.closest("[data-preview-again]")) {
    const form = fieldsOf("[data-choices]").findLast(isChanged)?.form;
    form?.requestSubmit();
  }
  if (event.target.closest("[data-discard]")) {
    for (const form of document.querySelectorAll("[data-choices]")) form.reset();
    guard();
  }
});

// What has no id is known again by what it is and says.
const nameOf = (element) => element.id || `${element.tagName} ${element.textContent.trim()}`;
const named = (name, selector) => [...document.querySelectorAll(`#preview :is(${selector})`)].find((each) => nameOf(each) === name);
let kept = null;

// Whatever the request did not send is put back. A tick that confirms the plan outlives only the end of a search.
document.addEventListener("htmx:beforeSwap", ({ detail }) => {
  if (detail.target.id !== "preview" || !detail.shouldSwap) return;
  const from = detail.requestConfig.elt;
  const wasSent = (field) => field.form === from || (from.id === "typed-form" && field.form.id === "choices");
  const stays = (field) => from === detail.target || !(wasSent(field) || field.name === "judged");
  const focused = document.activeElement.closest("#preview *");
  kept = {
    fields: fieldsOf("#preview").filter((field) => isChanged(field) && stays(field)),
    open: [...document.querySelectorAll("#preview details[open] > summary")].map(nameOf),
    focus: focused && [nameOf(focused), focused.tagName, focused.selectionStart, focused.selectionEnd],
  };
});

document.addEventListener("htmx:afterSwap", () => {
  if (!kept) return;
  for (const old of kept.fields) {
    const field = document.getElementById(old.id);
    if (field && !isTick(field)) field.value = old.value;
    else if (field?.value === old.value) field.checked = old.checked;
  }
  for (const name of kept.open) named(name, "summary")?.parentElement.setAttribute("open", "");
  const [name, tag, start, end] = kept.focus ?? [];
  const focused = name && named(name, tag);
  focused?.focus({ preventScroll: true });
  if (typeof start === "number") focused?.setSelectionRange(start, end);
  kept = null;
  guard();
});
