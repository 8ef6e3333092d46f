// Makes every table sort by a click on a heading, and filter by words.
const byText = new Intl.Collator("en", { numeric: true }).compare;

// A peer's cell reads "radix: 1,234.5".
const numberIn = (text) => parseFloat(text.split(": ").at(-1).replaceAll(",", ""));

function sortBy(table, heading) {
  const sign = heading.ariaSort === "ascending" ? -1 : 1;
  for (const other of heading.parentElement.cells) other.ariaSort = null;
  heading.ariaSort = sign > 0 ? "ascending" : "descending";
  const compare = heading.matches(".number") ? (a, b) => numberIn(a) - numberIn(b) : byText;
  const rows = [...table.tBodies[0].rows].map((row) => ({ row, text: row.cells[heading.cellIndex].textContent }));
  // Blank cells come last either way.
  rows.sort((a, b) => (a.text && b.text ? sign * compare(a.text, b.text) : !a.text - !b.text));
  table.tBodies[0].append(...rows.map((entry) => entry.row));
}

function filterBy(table, query) {
  const words = query.toLowerCase().split(/\s+/);
  const rows = [...table.tBodies[0].rows];
  for (const row of rows) {
    const text = [...row.cells].map((cell) => cell.textContent.toLowerCase()).join(" ");
    row.hidden = !words.every((word) => text.includes(word));
  }
  return `${rows.filter((row) => !row.hidden).length} of ${rows.length} rows`;
}

function element(name, properties) {
  return Object.assign(document.createElement(name), properties);
}

for (const table of document.querySelectorAll("table")) {
  for (const heading of table.tHead.rows[0].cells) {
    const onclick = () => sortBy(table, heading);
    heading.replaceChildren(element("button", { textContent: heading.textContent, onclick }));
  }
  const count = element("output", { className: "quiet" });
  const oninput = (event) => (count.value = filterBy(table, event.target.value));
  table.parentElement.before(element("input", { type: "search", placeholder: "Filter", ariaLabel: "Filter", oninput }), count);
}
