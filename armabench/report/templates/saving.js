// Saving a chart as it is shown: drawn again for paper as vectors, with its titles and legend.
const SVG = "http://www.w3.org/2000/svg";
const [SHEET_MARGIN, TEXT_SIZE, TEXT_LINE, PNG_SCALE] = [10, 13, 18, 2];

function shape(parent, tag, attributes, text = "") {
  const made = parent.appendChild(document.createElementNS(SVG, tag));
  for (const [name, value] of Object.entries(attributes)) made.setAttribute(name, value);
  made.textContent = text;
  return made;
}

// These three write below `top`, and return where they ended.
function writeText(sheet, text, left, top, width) {
  const lines = [];
  for (const word of text.split(" ").filter(Boolean)) {
    if (lines.length && textWidth(`${lines.at(-1)} ${word}`, TEXT_SIZE) <= width) lines.push(`${lines.pop()} ${word}`);
    else lines.push(word);
  }
  for (const line of lines) shape(sheet, "text", { x: left, y: (top += TEXT_LINE) - 4 }, line);
  return top;
}

function writeLegend(sheet, keys, top, width) {
  let left = 0;
  for (const { label, colour, dash, height, opacity } of keys) {
    const own = 42 + textWidth(label, TEXT_SIZE);
    if (left && left + own > width) [left, top] = [0, top + TEXT_LINE];
    const stroke = { stroke: colour, "stroke-width": height, "stroke-dasharray": dash.join() || "none", opacity };
    shape(sheet, "path", { d: `M${left} ${top + TEXT_LINE / 2}h20`, ...stroke });
    writeText(sheet, label, left + 26, top, Infinity);
    left += own;
  }
  return keys.length ? top + TEXT_LINE + 4 : top;
}

function writeColourBar(sheet, { title, colours, ticks }, top, width) {
  const shades = shape(sheet, "linearGradient", { id: "shades" });
  colours.forEach((colour, i) => shape(shades, "stop", { offset: i / (colours.length - 1), "stop-color": colour }));
  shape(sheet, "rect", { x: 0.2 * width, y: top + 8, width: 0.6 * width, height: 12, fill: "url(#shades)" });
  for (const [at, text] of ticks) shape(sheet, "text", { x: (0.2 + 0.6 * at) * width, y: top + 35, "text-anchor": "middle" }, text);
  shape(sheet, "text", { x: width / 2, y: top + 53, "text-anchor": "middle" }, title);
  return top + 58;
}

// The chart within the ranges that it is zoomed to, and without the marks that are switched off.
function asShown(chart, shown, hidden) {
  const panels = shown.map(({ panel, box: { plot } }) => ({
    ...panel,
    marks: panel.marks.filter(({ label }) => !hidden.has(label)),
    x: { ...panel.x, limits: [plot.x_range.start, plot.x_range.end] },
    y: { ...panel.y, limits: [plot.y_range.start, plot.y_range.end] },
  }));
  return { ...chart, panels, shared_y: chart.shared_y && new Set(panels.map(({ y }) => y.limits.join())).size === 1 };
}

async function svgOf(chart) {
  const grid = element(document.body, "div", "saving panels");
  try {
    const panels = await drawPanels(grid, chart, chart.columns, "svg");
    await Promise.all(panels.map(({ view }) => view.ready));
    const { left, width } = grid.getBoundingClientRect();
    const whole = document.createElementNS(SVG, "svg");
    shape(whole, "rect", { width: "100%", height: "100%", fill: "white" });
    const sheet = shape(whole, "g", {
      transform: `translate(${SHEET_MARGIN} ${SHEET_MARGIN})`, fill: themeOf(grid)("ink"),
      "font-family": getComputedStyle(document.body).fontFamily, "font-size": TEXT_SIZE,
    });
    let top = writeLegend(sheet, legendKeys(chart, themeOf(grid)), 0, width);
    for (let first = 0; first < panels.length; first += chart.columns) {
      const row = panels.slice(first, first + chart.columns).map((own) => ({ ...own, at: own.view.el.getBoundingClientRect() }));
      top = Math.max(...row.map(({ panel, view, at }) => writeText(sheet, panel.title, at.left - left + view.frame.bbox.left, top, view.frame.bbox.width)));
      for (const { view, at } of row) {
        shape(sheet, "g", { transform: `translate(${at.left - left} ${top})` }).append(view.export("svg").ctx.get_svg());
      }
      top += Math.max(...row.map(({ at }) => at.height)) + 4;
    }
    if (chart.colour_bar) top = writeColourBar(sheet, chart.colour_bar, top, width);
    top = writeText(sheet, chart.subject, 0, top, width);
    const size = [width, top].map((length) => Math.ceil(length + 2 * SHEET_MARGIN));
    for (const [name, value] of Object.entries({ width: size[0], height: size[1], viewBox: `0 0 ${size.join(" ")}` })) whole.setAttribute(name, value);
    return new XMLSerializer().serializeToString(whole).replace(/[\0-\x08\x0b-\x1f]/g, "\ufffd"); // which XML cannot hold
  } finally {
    clearPanels(grid);
    grid.remove();
  }
}

async function pngOf(svg) {
  const image = Object.assign(new Image(), { src: `data:image/svg+xml,${encodeURIComponent(svg)}` });
  await image.decode();
  const canvas = Object.assign(document.createElement("canvas"), { width: PNG_SCALE * image.width, height: PNG_SCALE * image.height });
  canvas.getContext("2d").drawImage(image, 0, 0, canvas.width, canvas.height);
  return new Promise((resolve) => canvas.toBlob(resolve));
}

function offerSaving(box, chart, panels, hidden) {
  for (const kind of ["svg", "png"]) {
    element(box, "button", "", `Save as ${kind.toUpperCase()}`).addEventListener("click", async () => {
      const svg = await svgOf(asShown(chart, panels, hidden));
      const href = URL.createObjectURL(kind === "svg" ? new Blob([svg], { type: "image/svg+xml" }) : await pngOf(svg));
      Object.assign(document.createElement("a"), { href, download: `${chart.name}.${kind}` }).click();
      setTimeout(() => URL.revokeObjectURL(href), 60_000); // by when the browser has read it
    });
  }
}
