// Sorting tables, printing, and the start of the page.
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
NARROW.addEventListener("change", () => opened || drawCharts(document));
Bokeh.logger.set_level("error");
Promise.all([drawCharts(document), ...[...document.querySelectorAll(".chooser")].map(setUpChooser)]).then(() => {
  document.body.dataset.ready = "yes";
});
