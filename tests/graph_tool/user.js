// What a user does to the page and sees of it, for the steps of `page.rs`.

const all = (selector) => [...document.querySelectorAll(selector)];
const line = (number) => document.querySelector(`#source [data-line="${number}"]`);
const textOf = (elements, separator) => elements.map((it) => it.textContent).join(separator);

function selection() {
  return {
    source: textOf(all("#source .selected"), ""),
    residual: textOf(all("#residual .selected"), ""),
    details: document.getElementById("details").innerText,
  };
}

export function text(pane) {
  return textOf(all(`#${pane} .line`), "\n");
}

export function values(number) {
  return [...line(number).querySelectorAll("[data-value]")].map((it) => it.dataset.value);
}

export function click(number, piece) {
  [...line(number).children].find((it) => it.textContent === piece).click();
  return selection();
}

export async function follow(label) {
  const changed = new Promise((resolve) => window.addEventListener("hashchange", resolve));
  all("#details a code")
    .findLast((it) => it.textContent === label)
    .click();
  await changed;
  return selection();
}

export function press(key) {
  document.activeElement.dispatchEvent(new KeyboardEvent("keydown", { key, bubbles: true }));
  return selection();
}

export function enter(typed) {
  document.activeElement.value = typed;
  press("Enter");
}

export function background() {
  return getComputedStyle(document.body).backgroundColor;
}

export function selectionIsInView() {
  const isInView = ({ top, bottom }) => top > 0 && bottom < window.innerHeight;
  return all(".selected").every((it) => isInView(it.getBoundingClientRect()));
}

export function linesLaidOut() {
  return all(".line").filter((it) => it.checkVisibility({ contentVisibilityAuto: true })).length;
}

/** Runs the steps, and leaves their answer as all that the page holds. */
export async function perform(steps) {
  const errors = [];
  window.addEventListener("error", (event) => errors.push(event.message));
  const answer = await steps().catch((error) => errors.push(error.stack));
  const result = document.createElement("xmp");
  result.textContent = JSON.stringify({ answer, errors }).replaceAll("<", "\\u003c");
  document.body.replaceChildren(result);
}
