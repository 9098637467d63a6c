for (const header of document.querySelectorAll("th")) {
  header.addEventListener("click", () => {
    const ascending = header.getAttribute("aria-sort") !== "ascending";
    const body = header.closest("table").tBodies[0];
    const text = (row) => row.cells[header.cellIndex].textContent;
    const value = (row) => parseFloat(text(row).replace("<", ""));
    const rows = [...body.rows];
    const numeric = rows.every((row) => !text(row) || !Number.isNaN(value(row)));
    rows.sort((a, b) => {
      if (!text(a) || !text(b)) return !text(a) - !text(b); // empty cells stay last
      const order = numeric ? value(a) - value(b) : text(a).localeCompare(text(b), "en", { numeric: true });
      return ascending ? order : -order;
    });
    for (const other of header.parentNode.cells) other.removeAttribute("aria-sort");
    header.setAttribute("aria-sort", ascending ? "ascending" : "descending");
    body.append(...rows);
  });
}
addEventListener("beforeprint", () => {
  for (const folded of document.querySelectorAll("details")) folded.open = true;
});
