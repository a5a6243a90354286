// Selection and details for the page of `resid-graph --html`.
//
// The two panes arrive as finished markup, cut into pieces that each belong to one node. The
// selected node is the one in the address, so links and the browser's history work. A program's
// text only ever reaches the document as text nodes.

const NONE = -1;
const LONGEST_LIST = 40;
const LONGEST_QUOTE = 56;
const LONGEST_QUOTED_VALUE = 40;

const graph = JSON.parse(document.getElementById("graph").textContent);
const details = document.getElementById("details");
const find = document.getElementById("find");
const source = createPane("source");
const residual = createPane("residual");
const derivedFrom = Map.groupBy(graph.nodes.keys(), (id) => graph.nodes[id][0]);
let activePane = source;
let selected = NONE;

/** A row of `graph.nodes`, which `data.rs` describes. */
function node(id) {
  const [from, awaited, parts, texts] = graph.nodes[id];
  const [rule, kind, name, type, state, value, reason, why, facts, within] = texts.map(
    (index) => graph.texts[index],
  );
  return {
    id,
    from,
    awaited,
    parts,
    rule,
    kind,
    name,
    type,
    state,
    value,
    reason,
    why,
    facts,
    within,
  };
}

/** A pane's `places` give each node its run of pieces, outer nodes before those within them. */
function createPane(name) {
  const element = document.getElementById(name);
  const places = graph.places[name].map(([id, start, end], order) => ({ id, start, end, order }));
  return {
    element,
    places,
    pieces: [...element.querySelectorAll(".line span")],
    // A shared node has several places, and its first one stands for all.
    placeOf: new Map(places.toReversed().map((place) => [place.id, place])),
    current: undefined,
    marked: [],
  };
}

/** The ids met by following one edge again and again. */
function chain(id, edge) {
  const ids = new Set();
  for (let next = id; next !== NONE && !ids.has(next); next = node(next)[edge]) {
    ids.add(next);
  }
  return [...ids];
}

/** Every node that derives from this one, at any remove, in the order they were made. */
function descendants(id) {
  const ids = [id];
  for (const earlier of ids) {
    derivedFrom.get(earlier)?.forEach((later) => ids.push(later));
  }
  return ids.slice(1).sort((a, b) => a - b);
}

function placeInSource(id) {
  return source.placeOf.get(chain(id, "from").at(-1));
}

function placesInResidual(id) {
  const own = residual.placeOf.get(id);
  return own ? [own] : descendants(id).flatMap((later) => residual.placeOf.get(later) ?? []);
}

function lineOf(pane, place) {
  return pane.pieces[place.start].parentElement;
}

// The details panel.

function element(tag, attributes, ...children) {
  const created = document.createElement(tag);
  Object.entries(attributes).forEach(([name, value]) => created.setAttribute(name, value));
  created.append(...children.filter(Boolean));
  return created;
}

function cut(text, length) {
  const characters = [...text];
  return characters.length > length ? `${characters.slice(0, length).join("")}…` : text;
}

/** The first line of a node's text: as it runs if it is left to run, else as it was written. */
function quote({ id, kind, name }) {
  const pane = residual.placeOf.has(id) && node(id).rule ? residual : source;
  const place = pane === residual ? residual.placeOf.get(id) : placeInSource(id);
  if (!place) {
    return `${kind} ${name}`;
  }
  const pieces = pane.pieces.slice(place.start, Math.min(place.end, place.start + LONGEST_QUOTE));
  const onLine = pieces.filter((piece) => piece.parentElement === lineOf(pane, place));
  const text = onLine
    .map((piece) => piece.textContent)
    .join("")
    .trim();
  return cut(onLine.length < place.end - place.start ? `${text} …` : text, LONGEST_QUOTE);
}

function whereabouts({ id, within }) {
  const place = placeInSource(id);
  const line = place && lineOf(source, place);
  const written = line && `${line.closest("[data-file]").dataset.file}:${line.dataset.line}`;
  return [`#${id}`, written, within && `in ${within}`].filter(Boolean).join(" · ");
}

function link(id, label) {
  const target = node(id);
  const value = cut(target.value, LONGEST_QUOTED_VALUE);
  const isConstant = value && target.rule && target.kind === "lit";
  const text = isConstant ? value : quote(target);
  const anchor = element(
    "a",
    { href: `#${id}`, ...(id === selected && { "aria-current": "true" }) },
    label && element("span", { class: "tag" }, label),
    element("code", { class: target.state }, text),
    value && value !== text && element("b", { "data-value": value }),
    " ",
    element("small", {}, whereabouts(target)),
  );
  return element("li", {}, anchor);
}

/** A titled list of nodes; nothing if there are none. */
function list(title, ids, label) {
  if (ids.length === 0) {
    return [];
  }
  const items = ids.slice(0, LONGEST_LIST).map((id) => link(id, label(node(id))));
  if (ids.length > LONGEST_LIST) {
    items.push(element("li", { class: "hint" }, `and ${ids.length - LONGEST_LIST} more`));
  }
  return [element("h3", {}, title), element("ul", {}, ...items)];
}

/** Text whose first quotation in backticks is code. */
function withCode(text) {
  const [, code, rest] = /^`(.*?)`(.*)$/s.exec(text) ?? [text, "", text];
  return [element("code", {}, code), rest];
}

function summary(shown) {
  const { id, state, type, kind, value, reason, facts } = shown;
  const { why } = node(chain(id, "awaited").at(-1));
  return [
    element("p", {}, element("code", { class: `subject ${state}` }, quote(shown))),
    element(
      "p",
      {},
      element("span", { class: `tag ${state}` }, state),
      reason && element("span", { class: "tag" }, reason),
      element("small", {}, [kind, type, whereabouts(shown)].filter(Boolean).join(" · ")),
    ),
    value && element("p", {}, element("code", {}, `= ${value}`)),
    why && element("p", { class: "why" }, ...withCode(why)),
    facts && element("p", { class: "hint" }, `Facts: ${facts}`),
  ];
}

function derivation({ id }) {
  const steps = [...chain(id, "from").reverse(), ...descendants(id)];
  return list("Derivation", steps, (step) => step.rule || "written");
}

/** All that a known node was computed from, nearest first, but for what only repeats a value. */
function ingredients(id) {
  const ids = new Set(node(id).parts);
  for (const part of ids) {
    node(part).parts.forEach((further) => ids.add(further));
  }
  const repeats = ({ kind, rule }) =>
    ["ref", "paren", "fpart"].includes(kind) || (kind === "lit" && !rule);
  const telling = [...ids].filter((part) => !repeats(node(part)));
  return telling.length > 0 ? telling : [...ids];
}

/** The rule that made a constant of this node, if one did. */
function foldingRule({ id }) {
  const steps = [id, ...descendants(id)].map(node);
  return steps.find((step) => step.kind === "lit" && step.rule)?.rule;
}

function causes({ id, state }) {
  if (state === "known") {
    return list("Computed from", ingredients(id), foldingRule);
  }
  const awaited = chain(id, "awaited").slice(1);
  // The root cause matters most, so a long chain loses its middle.
  const ends = awaited.toSpliced(LONGEST_LIST - 1, awaited.length - LONGEST_LIST);
  return list("Waits for", ends, (cause) => (cause.awaited === NONE ? cause.reason : ""));
}

function showDetails(id) {
  const columns = [summary, derivation, causes].map((column) => column(node(id)));
  details.replaceChildren(...columns.map((children) => element("div", {}, ...children)));
  details.scrollTop = 0;
}

// Selection.

function mark(pane, places) {
  pane.marked.forEach((piece) => piece.classList.remove("selected"));
  pane.marked = places.flatMap((place) => pane.pieces.slice(place.start, place.end));
  pane.marked.forEach((piece) => piece.classList.add("selected"));
  if (places.length === 0) {
    return;
  }
  pane.current = places[0];
  const line = lineOf(pane, places[0]);
  const [view, box] = [pane.element, line].map((it) => it.getBoundingClientRect());
  if (box.top < view.top || box.bottom > view.bottom) {
    line.scrollIntoView({ block: "center" });
  }
}

/** Selects a node, at this place of the active pane if one is given. */
function select(id, place) {
  selected = id;
  const placesIn = (pane, found) => (place && pane === activePane ? [place] : found);
  mark(source, placesIn(source, [placeInSource(id)].filter(Boolean)));
  mark(residual, placesIn(residual, placesInResidual(id)));
  showDetails(id);
}

function selectPlace(place) {
  if (place) {
    history.replaceState(null, "", `#${place.id}`);
    select(place.id, place);
  }
}

function selectFromAddress() {
  const id = Number(/^#(\d+)$/.exec(location.hash)?.[1]);
  if (id < graph.nodes.length && id !== selected) {
    const wasInDetails = details.contains(document.activeElement);
    select(id);
    if (wasInDetails) {
      details.querySelector("[aria-current]")?.focus();
    }
  }
}

// Moving about.

function moveByPlace(step) {
  const { places, current } = activePane;
  selectPlace(places[current ? current.order + step : 0]);
}

/** Goes to the outermost node that starts on the next line that has one. */
function moveByLine(step) {
  const { places, current } = activePane;
  const lineAt = (order) => places[order] && lineOf(activePane, places[order]);
  let order = current?.order ?? 0;
  while (current && lineAt(order) === lineAt(current.order)) {
    order += step;
  }
  while (lineAt(order) && lineAt(order - 1) === lineAt(order)) {
    order -= 1;
  }
  selectPlace(places[order]);
}

function moveOutwards() {
  const { places, current } = activePane;
  selectPlace(places.findLast((place) => place.order < current?.order && place.end >= current.end));
}

function goTo(query) {
  const isOnLine = (place) => Number(lineOf(source, place).dataset.line) >= Number(query);
  const isNamed = (place) => node(place.id).name === query;
  const isFunction = (place) => isNamed(place) && node(place.id).kind === "fn";
  const place = /^\d+$/.test(query)
    ? source.places.find(isOnLine)
    : (source.places.find(isFunction) ?? source.places.find(isNamed));
  const isNode = /^#\d+$/.test(query) && Number(query.slice(1)) < graph.nodes.length;
  if (!place && !isNode) {
    find.setCustomValidity("No line, name or node matches.");
    find.reportValidity();
    return;
  }
  activate(source);
  if (isNode) {
    location.hash = query;
  }
  selectPlace(place);
}

function activate(pane) {
  activePane = pane;
  pane.element.focus();
}

function toggleTheme() {
  const { dataset } = document.documentElement;
  const preferred = matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light";
  dataset.theme = (dataset.theme ?? preferred) === "dark" ? "light" : "dark";
}

const KEYS = {
  ArrowDown: () => moveByLine(1),
  ArrowUp: () => moveByLine(-1),
  ArrowRight: () => moveByPlace(1),
  ArrowLeft: () => moveByPlace(-1),
  u: moveOutwards,
  o: () => activate(activePane === source ? residual : source),
  Enter: () => details.querySelector("a")?.focus(),
  Escape: () => activate(activePane),
  "/": () => find.select(),
  t: toggleTheme,
};

function onKey(event) {
  const isTyping = event.target === find && event.key !== "Escape";
  const isActivating = event.key === "Enter" && event.target.matches("a, button");
  if (isTyping && event.key === "Enter") {
    goTo(find.value.trim());
  }
  const isBrowsers = event.ctrlKey || event.metaKey || event.altKey;
  if (Object.hasOwn(KEYS, event.key) && !isTyping && !isActivating && !isBrowsers) {
    event.preventDefault();
    KEYS[event.key]();
  }
}

for (const pane of [source, residual]) {
  pane.element.addEventListener("focus", () => {
    activePane = pane;
  });
  pane.element.addEventListener("click", ({ target }) => {
    const index = pane.pieces.indexOf(target);
    activePane = pane;
    selectPlace(pane.places.findLast((place) => place.start <= index && index < place.end));
  });
}
find.addEventListener("input", () => find.setCustomValidity(""));
document.getElementById("theme").addEventListener("click", toggleTheme);
document.addEventListener("keydown", onKey);
window.addEventListener("hashchange", selectFromAddress);
selectFromAddress();
