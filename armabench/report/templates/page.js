// Sorting tables, choosing a series or cell, and printing.
const MOST_CHOICES = 300;

document.addEventListener("click", (event) => {
  const header = event.target.closest("th");
  if (!header) return;
  const ascending = header.getAttribute("aria-sort") !== "ascending";
  const body = header.closest("table").tBodies[0];
  const text = (row) => row.cells[header.cellIndex].textContent;
  const value = (row) => parseFloat(text(row).replace(/^[<[]|,(?=\d{3})/g, "")); // as in [0.5] or 1,176
  const rows = [...body.rows];
  const numeric = rows.every((row) => !text(row) || !Number.isNaN(value(row)));
  rows.sort((a, b) => {
    if (!text(a) || !text(b)) return !text(a) - !text(b); // empty cells stay last
    const order = (numeric && value(a) - value(b)) || text(a).localeCompare(text(b), "en", { numeric: true });
    return ascending ? order : -order;
  });
  for (const other of header.parentNode.cells) other.removeAttribute("aria-sort");
  header.setAttribute("aria-sort", ascending ? "ascending" : "descending");
  body.append(...rows);
});

async function unpack(pack) {
  const bytes = Uint8Array.from(atob(pack.dataset.views), (character) => character.charCodeAt(0));
  const text = await new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream("deflate"))).text();
  return text.split("\0");
}

function setUpChooser(chooser) {
  const names = JSON.parse(chooser.dataset.names);
  const folded = names.map((name) => name.normalize("NFKC").toLowerCase());
  const [search, choice, count, view] = ["input", "select", ".count", ".view"].map((part) => chooser.querySelector(part));
  const [packs, size] = [chooser.querySelectorAll("template"), Number(chooser.dataset.pack)];
  let shown = null;
  async function show() {
    if (choice.value === shown) return;
    const index = (shown = choice.value);
    // The views were escaped as the rest of the page was, and no script may run from them.
    const html = index === "" ? "" : (await unpack(packs[Math.floor(index / size)]))[index % size];
    if (index !== shown) return;
    for (const box of view.querySelectorAll(".panel")) box.plot?.document?.clear();
    view.innerHTML = html;
    await drawCharts(view);
  }
  function filter() {
    const typed = search.value.normalize("NFKC").toLowerCase().trim();
    const found = [...names.keys()].filter((i) => typed.split(/\s+/).every((word) => folded[i].includes(word)));
    found.sort((a, b) => (folded[b] === typed) - (folded[a] === typed));
    choice.replaceChildren(...found.slice(0, MOST_CHOICES).map((i) => new Option(names[i], i)));
    count.textContent = `${found.length.toLocaleString("en")} of ${names.length.toLocaleString("en")}`;
    if (found.length > MOST_CHOICES) count.textContent += `; the list has the first ${MOST_CHOICES}`;
    return show();
  }
  search.addEventListener("input", filter);
  choice.addEventListener("change", show);
  return filter();
}

let dark = DARK.matches;
let opened = null; // for printing, while it lasts
addEventListener("beforeprint", () => {
  opened = document.querySelectorAll("details:not([open])");
  for (const folded of opened) folded.open = true;
});
addEventListener("afterprint", () => {
  for (const folded of opened ?? []) folded.open = false;
  opened = null;
});
// Paper is light too, but charts that were being drawn again would be printed blank.
DARK.addEventListener("change", () => {
  if (opened || dark === DARK.matches) return;
  dark = DARK.matches;
  drawCharts(document);
});
Bokeh.logger.set_level("error");
Promise.all([drawCharts(document), ...[...document.querySelectorAll(".chooser")].map(setUpChooser)]).then(() => {
  document.body.dataset.ready = "yes";
});
