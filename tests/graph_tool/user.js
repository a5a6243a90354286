// What a user sees of the page and where they click, for the tests that drive `browser.rs`.

const all = (selector, parent = document) => [...parent.querySelectorAll(selector)];
const textOf = (elements, separator) => elements.map((it) => it.textContent).join(separator);
const line = (number) => all(`#source .file:not([hidden]) [data-line="${number}"]`)[0];

// `loaded` is the driver's.
window.addEventListener("load", () => location.protocol === "file:" && window.loaded(""));

/** Waits until no part of the page is still being filled. */
function settled() {
  return new Promise((resolve) => {
    const check = () => {
      if (!document.getElementById("details").matches("[aria-busy], :has([aria-busy])")) {
        observer.disconnect();
        resolve();
      }
    };
    const observer = new MutationObserver(check);
    observer.observe(document.body, { subtree: true, childList: true, attributes: true });
    check();
  });
}

export async function seen() {
  await settled();
  const focused = document.activeElement;
  return {
    address: location.hash,
    file: document.getElementById("open-file").textContent,
    source: textOf(all("#source .selected"), ""),
    residual: textOf(all("#residual .selected"), ""),
    details: document.getElementById("details").innerText,
    focus: focused.id || focused.querySelector("code")?.textContent || focused.textContent,
    background: getComputedStyle(document.body).backgroundColor,
  };
}

export function text(pane) {
  return textOf(all(`#${pane} .line`), "\n");
}

export function texts(selector) {
  return all(selector).map((it) => it.textContent);
}

export function values(number) {
  return all("[data-value]", line(number)).map((it) => it.dataset.value);
}

/** The first piece of a line of the source that holds this text. */
export function piece(number, part) {
  return [...line(number).children].find((it) => it.textContent.includes(part));
}

/** The first link or button of the details or the files that begins with this text. */
export function control(start) {
  return all("#details a, #details button, #files a").find((it) =>
    it.textContent.startsWith(start),
  );
}

export function pointIn(element) {
  element.scrollIntoView({ block: "nearest" });
  const [{ x, y, width, height }] = element.getClientRects();
  return [x + Math.min(width / 2, 12), y + height / 2];
}

async function afterMove(move) {
  const moved = new Promise((resolve) => addEventListener("popstate", resolve, { once: true }));
  move();
  await moved;
  return seen();
}

export const travel = (entries) => afterMove(() => history.go(entries));
export const visit = (address) => afterMove(() => (location.hash = address));

/** Opens every cut list of the details. */
export async function openAll() {
  for (let button; (button = document.querySelector("#details .more")); await settled()) {
    button.click();
  }
}

export function selectionIsInView() {
  const isInView = ({ top, bottom }) => top > 0 && bottom < window.innerHeight;
  return all(".selected").every((it) => isInView(it.getBoundingClientRect()));
}

export function linesLaidOut() {
  return all(".line").filter((it) => it.checkVisibility({ contentVisibilityAuto: true })).length;
}

/** What the details say of each of these nodes, in the shape of `summary` in `agreement.rs`. */
export async function summaries(ids) {
  document.body.style.display = "none";
  const idsOf = (links) => links.map((link) => Number(link.hash.slice(1)));
  const words = (it) => [...it.childNodes].map((part) => part.textContent).join("");
  const said = [];
  for (const id of ids) {
    await window.show(id);
    // Chains and further causes go on in other answers, which are compared in their turn.
    const cut = "#details > ul > li > .more, :is(.tree, .calls) > ul > li > .more";
    for (let button; (button = document.querySelector(cut)); await settled()) {
      button.click();
    }
    said.push({
      text: texts(".subject")[0],
      errors: texts("pre.invalid"),
      outcomes: all(".outcome").map((outcome) => ({
        body: outcome.querySelector("h3").childNodes[1]?.textContent ?? null,
        remarks: all(".remark", outcome).map(words),
        made_from: idsOf(all(".tree > ul > li > a", outcome)),
        calls: idsOf(all(".calls a", outcome)),
        causes: all(".cause", outcome).map((it) => [all("p", it).map(words), idsOf(all("a", it))]),
      })),
    });
  }
  return said;
}

/** The lowest contrast, as WCAG defines it, of any text that is shown, and that text. */
export function lowestContrast() {
  const brush = new OffscreenCanvas(1, 1).getContext("2d", { willReadFrequently: true });
  const luminance = (layers) => {
    for (const colour of layers) {
      brush.fillStyle = colour;
      brush.fillRect(0, 0, 1, 1);
    }
    const linear = (it) => (it <= 0.04045 ? it / 12.92 : ((it + 0.055) / 1.055) ** 2.4);
    const [r, g, b] = [...brush.getImageData(0, 0, 1, 1).data].map((it) => linear(it / 255));
    return 0.2126 * r + 0.7152 * g + 0.0722 * b;
  };
  const behind = (it) =>
    it ? [...behind(it.parentElement), getComputedStyle(it).backgroundColor] : ["white"];
  const hasText = (it) => [...it.childNodes].some((part) => part.data?.trim());
  const found = all("body *").flatMap((it) =>
    [null, "::before", "::after", "::placeholder"].flatMap((part) => {
      const style = getComputedStyle(it, part);
      const isPlaceholder = part === "::placeholder";
      const writes = isPlaceholder
        ? it.placeholder
        : part
          ? /^".+"$/.test(style.content)
          : hasText(it);
      if (!writes || !it.checkVisibility()) {
        return [];
      }
      const layers = [...behind(it), ...(part ? [style.backgroundColor] : [])];
      const ink = `color-mix(in srgb, ${style.color} ${style.opacity * 100}%, transparent)`;
      const [dark, light] = [luminance(layers), luminance([...layers, ink])].sort((a, b) => a - b);
      return [[(light + 0.05) / (dark + 0.05), it.outerHTML.slice(0, 100) + (part ?? "")]];
    }),
  );
  return found.reduce((lowest, it) => (it[0] < lowest[0] ? it : lowest));
}
