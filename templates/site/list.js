// Search, filters, order and pages for any list. The address holds them all, so links and Back work.
const PAGE_SIZE = 50;
const SHORTEST_HASH = 6;
/** A hash, or the time in a record's name. */
const HASHES = /\b(?=[a-f]*\d)[0-9a-f]{8,}\b|\b\d{8}t\d{6}z\b/g;
const WHOLE_PATH = "A file or folder goes by its whole path. To find a part of a name, use the search.";
const rows = self.listRows;
const byId = (id) => document.getElementById(id);
const { texts: textsFile, one, many } = byId("list").dataset;
const form = byId("filters");
const fields = [...form.elements];
const { sort } = form.elements;
const sortButtons = [...document.querySelectorAll("[data-sort]")];
const collator = new Intl.Collator("en", { numeric: true });
const amount = (number) => number.toLocaleString("en-US");
const fold = (text) => text.trim().normalize("NFC").toLowerCase();
let pageNumber = 1;
/** The parts of the address that no field can hold, each with what is wrong. They match nothing. */
let unusable = [];

/** The full text is the larger part of the data, so it is loaded only for a search. */
function loadTexts() {
  if (byId("texts")) return;
  const onerror = () => byId("matches").replaceChildren(`Cannot search: ${textsFile} did not load.`);
  const script = { id: "texts", src: textsFile, onload: render, onerror };
  document.head.append(Object.assign(document.createElement("script"), script));
}

/** A word that could be part of a hash matches one only at its start, and only when it is long enough to mean it. */
function wordTest(word) {
  if (!/^[0-9a-f]+$/.test(word)) return (text) => text.includes(word);
  const start = word.length >= SHORTEST_HASH ? new RegExp(`\\b${word}`) : null;
  return (text) => text.includes(word) && (start?.test(text) || text.replace(HASHES, " ").includes(word));
}

/** As `findings --file`: that very file, or all that is in that folder. */
function pathTest(typed) {
  const parts = [];
  for (const part of typed.trim().split(/[\\/]/)) {
    if (part === ".." && parts.length > 0) parts.pop();
    else if (part !== "" && part !== ".") parts.push(part);
  }
  const wanted = parts.join("/");
  return (path) => wanted === "" || path === wanted || path.startsWith(`${wanted}/`);
}

function fieldTest({ name, value, dataset: { match } }) {
  if (match === "since") return ({ time: [time] }) => time >= value;
  if (match === "until") return ({ time: [time] }) => time !== "" && time.slice(0, 10) <= value;
  const isWanted = match === "path" ? pathTest(value) : (held) => held === value;
  return (values, pair) => [pair[name] ?? values[name] ?? []].flat().some(isWanted);
}

function matching(filters, words) {
  const [tests, wordTests] = [filters.map(fieldTest), words.map(wordTest)];
  return rows.filter(
    ({ values, among = [{}] }, index) =>
      among.some((pair) => tests.every((test) => test(values, pair))) &&
      wordTests.every((test) => test(self.listTexts[index])),
  );
}

/** Rows that tie keep the list's own order. */
function sorted(found) {
  const [name, sign] = [sort.value.replace(/^-/, ""), sort.value.startsWith("-") ? -1 : 1];
  if (!name) return found;
  const compare = (left, right) => (typeof left === "number" ? left - right : collator.compare(left, right));
  return found.toSorted((left, right) => sign * compare(left.ranks[name], right.ranks[name]));
}

function showOrder() {
  for (const { dataset, parentElement: heading } of sortButtons) {
    const order = { [dataset.sort]: "ascending", [`-${dataset.sort}`]: "descending" }[sort.value];
    if (order) heading.setAttribute("aria-sort", order);
    else heading.removeAttribute("aria-sort");
  }
}

function labelOf(field) {
  return field.labels[0].firstElementChild.textContent;
}

function render() {
  const words = fold(form.elements.q.value).split(/\s+/).filter(Boolean);
  if (words.length > 0 && !self.listTexts) return loadTexts();
  const filters = fields.filter(({ name, value }) => name !== "q" && name !== "sort" && value.trim());
  const found = unusable.length > 0 ? [] : sorted(matching(filters, words));
  const isFiltered = filters.length + words.length + unusable.length > 0;
  const pages = Math.max(1, Math.ceil(found.length / PAGE_SIZE));
  pageNumber = Math.min(Math.max(pageNumber, 1), pages);
  const shown = found.slice((pageNumber - 1) * PAGE_SIZE, pageNumber * PAGE_SIZE);
  // The site's builder escaped every user's text in these cells, and the page's policy would run none of it.
  byId("rows").innerHTML = shown.map(({ html }) => `<tr>${html}</tr>`).join("");

  const total = `${amount(rows.length)} ${rows.length === 1 ? one : many}`;
  byId("matches").textContent = isFiltered ? `${amount(found.length)} of ${total}` : total;
  showOrder();
  const chosen = filters.map(
    (field) => `${labelOf(field)}: ${field.selectedOptions?.[0].text ?? field.value}`,
  );
  byId("more").firstElementChild.textContent = chosen.join(" · ") || "Filters";
  for (const label of form.querySelectorAll(".extra")) label.hidden = !label.control.value;
  const lacksPath = found.length === 0 && filters.some(({ dataset }) => dataset.match === "path");
  byId("unknown").textContent = unusable.join(" ") || (lacksPath ? WHOLE_PATH : "");
  byId("unknown").hidden = !byId("unknown").textContent;
  byId("clear").hidden = !isFiltered;
  byId("pages").hidden = pages === 1;
  byId("place").textContent = `Page ${amount(pageNumber)} of ${amount(pages)}`;
  // Not `disabled`, which would drop the keyboard's focus on the last page.
  byId("newer").setAttribute("aria-disabled", pageNumber === 1);
  byId("older").setAttribute("aria-disabled", pageNumber === pages);
}

function showPage(number) {
  pageNumber = number;
  unusable = [];
  render();
  const state = new URLSearchParams([...new FormData(form)].filter(([, value]) => value));
  if (pageNumber > 1) state.set("page", pageNumber);
  history.replaceState(null, "", `#${state}`);
}

/** Gives what is wrong, if the field cannot take the value. */
function setField(name, typed) {
  const field = fields.find((known) => known.name === fold(name));
  if (!field)
    return `This list has no filter "${name}". It has: ${fields.map((known) => known.name).join(", ")}.`;
  const loosely = (text) => fold(text).replaceAll("_", " ");
  const options = [...(field.options ?? [])];
  const isLike = ({ value, text }) => [value, text].some((name) => loosely(name) === loosely(typed));
  field.value = (options.find(({ value }) => value === typed) ?? options.find(isLike))?.value ?? typed;
  if (field.value || !typed.trim()) return undefined;
  field.selectedIndex = 0;
  if (field.type === "date") return `"${typed}" is not a date such as 2026-01-31.`;
  const known =
    [...field.options]
      .slice(1, 21)
      .map(({ text }) => text)
      .join("; ") || "none";
  return `Nothing here has "${typed}" for "${labelOf(field)}". The choices are: ${known}.`;
}

function readAddress() {
  const state = new URLSearchParams(location.hash === "#main" ? "" : location.hash.slice(1));
  pageNumber = Number.parseInt(state.get("page"), 10) || 1;
  state.delete("page");
  form.reset();
  unusable = [...state].flatMap(([name, typed]) => setField(name, typed) ?? []);
  render();
}

function turnPage(step) {
  const before = pageNumber;
  showPage(pageNumber + step);
  if (pageNumber !== before) byId("rows").querySelector("a")?.focus();
}

form.addEventListener("input", () => showPage(1));
form.addEventListener("submit", (event) => event.preventDefault());
form.elements.q.addEventListener("focus", loadTexts);
byId("newer").addEventListener("click", () => turnPage(-1));
byId("older").addEventListener("click", () => turnPage(1));
for (const button of sortButtons)
  button.addEventListener("click", () => {
    sort.value = sort.value === button.dataset.sort ? `-${button.dataset.sort}` : button.dataset.sort;
    showPage(1);
  });
byId("clear").addEventListener("click", () => {
  const order = sort.value;
  form.reset();
  sort.value = order;
  showPage(1);
  form.elements.q.focus();
});
// Following this link would put its target in the address, in place of the filters.
document.querySelector(".skip").addEventListener("click", (event) => {
  event.preventDefault();
  byId("main").focus();
});
addEventListener("hashchange", readAddress);
addEventListener("keydown", (event) => {
  if (event.key !== "/" || event.ctrlKey || event.metaKey || event.target.matches("input, select")) return;
  event.preventDefault();
  form.elements.q.focus();
});
// On a phone the filters are folded away, so that the list is in sight.
byId("more").open = matchMedia("(min-width: 46.01rem)").matches;
byId("list").hidden = false;
readAddress();
