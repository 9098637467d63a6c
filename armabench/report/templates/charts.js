// Draws the charts that report/charts/ describes. Names reach the page through textContent only.
const DARK = matchMedia("screen and (prefers-color-scheme: dark)");
const numbers = (values) => values.map((value) => value ?? NaN); // Bokeh takes a typed array for one value
const NARROW = matchMedia("screen and (max-width: 36rem)");
const themeOf = (box) => (name) => getComputedStyle(box).getPropertyValue(`--${name}`).trim();
const colourOf = (colour, themed) => (colour === "ink" ? themed("ink") : colour);
const plain = (text) => text.replaceAll("$$", "$\u200b$").replaceAll("\\", "\\\u200b"); // Bokeh would look for TeX

function element(parent, tag, className, text = "") {
  return parent.appendChild(Object.assign(document.createElement(tag), { className, textContent: text }));
}

function inkOn(fill) {
  const [red, green, blue] = [1, 3, 5].map((at) => parseInt(fill.slice(at, at + 2), 16));
  return 0.3 * red + 0.59 * green + 0.11 * blue > 140 ? "black" : "white";
}

// A band is cut at each gap, since an area cannot pass one.
function stretches(mark) {
  const found = [[]];
  mark.y.forEach((low, i) => (low === null || mark.y2[i] === null ? found.push([]) : found.at(-1).push(i)));
  return found.filter((rows) => rows.length);
}

function drawMark(plot, mark, themed) {
  const [x, y, color, alpha] = [numbers(mark.x), numbers(mark.y), colourOf(mark.colour, themed), mark.opacity];
  const label = (extra) => plot.text({ x, y, text: mark.texts, text_font_size: "11px", text_align: "center", ...extra });
  if (mark.kind === "line") return [plot.line({ x, y, color, alpha, line_width: 1.2 * mark.width, line_dash: mark.dash ?? [] })];
  if (mark.kind === "spans") {
    return [plot.segment({ x0: x, y0: y, x1: numbers(mark.x2), y1: numbers(mark.y2), color, alpha, line_width: 1.2 * mark.width })];
  }
  if (mark.kind === "band") {
    const outline = (there, back) => stretches(mark).map((rows) => [...rows.map((i) => there[i]), ...rows.reverse().map((i) => back[i])]);
    return [plot.patches({ xs: outline(mark.x, mark.x), ys: outline(mark.y, mark.y2), fill_color: color, fill_alpha: alpha, line_color: null })];
  }
  if (mark.kind === "dots") {
    const dots = plot.scatter({ x, y, color, alpha, size: 2.6 * mark.width });
    return mark.texts ? [dots, label({ y_offset: -6, text_color: themed("ink") })] : [dots];
  }
  const fills = (mark.fills ?? []).map((fill) => colourOf(fill, themed));
  const tiles = plot.rect({ x, y, width: 1, height: 1, fill_color: fills, line_color: mark.texts ? themed("paper") : fills });
  return mark.texts ? [tiles, label({ text_baseline: "middle", text_color: fills.map(inkOn) })] : [tiles];
}

// Bokeh's own ticks are evenly spaced on a short log axis, and crowd at its top.
function logTicker(spec, values) {
  const positive = values.filter((value) => value > 0).sort((a, b) => a - b);
  const [low, high] = (spec.limits ?? [positive[0], positive.at(-1)]).map(Math.log10);
  const rounds = high - low < 1 ? [1, 1.5, 2, 3, 5, 7] : high - low < 2.2 ? [1, 2, 5] : [1];
  const ticks = [];
  for (let power = Math.floor(low); power <= high; power++) ticks.push(...rounds.map((round) => round * 10 ** power));
  return new Bokeh.FixedTicker({ ticks });
}

function styleAxis([axis], [grid], spec, values, themed) {
  const font = getComputedStyle(document.body).fontFamily;
  axis.setv({
    axis_label: plain(spec.title), axis_label_text_font_style: "normal", axis_label_text_color: themed("muted"),
    major_label_text_color: themed("muted"), axis_line_color: themed("muted"), major_tick_line_color: themed("muted"),
    minor_tick_line_color: null, axis_label_text_font_size: "12px", major_tick_in: 0, major_tick_out: 4,
    axis_label_text_font: font, major_label_text_font: font, major_label_policy: new Bokeh.NoOverlap({ min_distance: inSlots(spec) ? 0 : 4 }),
  });
  if (spec.ticks.length) {
    axis.ticker = new Bokeh.FixedTicker({ ticks: spec.ticks.map(([at]) => at).sort((a, b) => a - b) });
    axis.major_label_overrides = new Map(spec.ticks.map(([at, text]) => [at, plain(text)]));
    // Slanted labels' boxes overlap although the labels do not.
    if (spec.slanted) axis.setv({ major_label_orientation: Math.PI / 4, major_label_policy: new Bokeh.AllLabels() });
  } else if (spec.scale === "whole") {
    axis.ticker = new Bokeh.BasicTicker({ min_interval: 1 });
  } else if (spec.scale === "log") {
    axis.ticker = logTicker(spec, values);
  }
  if (spec.scale === "time") {
    const clock = "%H:%M\n%d %b"; // 03/01 is another day in another country
    axis.formatter = new Bokeh.DatetimeTickFormatter({
      minutes: clock, hourmin: clock, hours: clock, days: "%d %b\n%Y", months: "%b %Y", years: "%Y",
      strip_leading_zeros: false, boundary_scaling: false,
    });
  } else {
    axis.formatter = new Bokeh.BasicTickFormatter({ power_limit_high: 9, power_limit_low: -5 });
  }
  grid.setv({ grid_line_color: themed("rule"), ticker: axis.ticker });
}

function rangeOf(spec) {
  if (spec.limits) return new Bokeh.Range1d({ start: spec.limits[0], end: spec.limits[1] });
  return new Bokeh.DataRange1d({ only_visible: true, range_padding: 0.06, ...(spec.from_zero ? { start: 0 } : {}) });
}

function textWidth(text, size) {
  const context = (textWidth.context ??= document.createElement("canvas").getContext("2d"));
  context.font = `${size}px ${getComputedStyle(document.body).fontFamily}`;
  return context.measureText(text).width;
}

// `margin` is the width of the y axis, if the panels share it: 0 where another panel has its labels.
async function drawPanel(box, panel, margin, backend) {
  const themed = themeOf(box);
  if (panel.title) element(box, "div", "panel-title", panel.title).style.marginLeft = `${margin ?? 0}px`;
  const scale = ({ scale }) => ({ time: "datetime", log: "log" })[scale] ?? "linear";
  // Panels that share an axis stand too close for a toolbar. Dragging still zooms them.
  const plot = Bokeh.Plotting.figure({
    x_axis_type: scale(panel.x), y_axis_type: scale(panel.y), x_range: rangeOf(panel.x), y_range: rangeOf(panel.y),
    tools: "box_zoom,pan,wheel_zoom,reset", height: Math.round(Math.max(90 * panel.height, 150)), sizing_mode: "stretch_width",
    toolbar_location: backend === "svg" || margin !== null ? null : "right", output_backend: backend,
    background_fill_color: null, border_fill_color: null, outline_line_color: null, min_border_left: margin || 5,
  });
  // On a phone, a drag scrolls the page until a tool is chosen.
  const zoom = matchMedia("(pointer: coarse)").matches ? null : plot.toolbar.tools[0];
  plot.toolbar.setv({ logo: null, autohide: true, active_drag: zoom });
  const drawn = panel.marks.map((mark) => [mark.label, drawMark(plot, mark, themed)]);
  styleAxis(plot.xaxes, plot.xgrids, panel.x, panel.marks.flatMap((mark) => mark.x), themed);
  styleAxis(plot.yaxes, plot.ygrids, panel.y, panel.marks.flatMap((mark) => mark.y), themed);
  if (margin === 0) plot.yaxes[0].setv({ axis_label: null, major_label_text_font_size: "0px" });
  box.plot = plot;
  return { box, panel, drawn, view: await Bokeh.Plotting.show(plot, box) };
}

function drawPanels(grid, chart, columns, backend) {
  const labels = Math.max(32, ...chart.panels[0].y.ticks.map(([, text]) => textWidth(text, 11)));
  const margin = chart.shared_y && columns > 1 ? Math.ceil(labels) + 34 : null;
  const first = `calc(${margin ?? 0}px + (100% - ${margin ?? 0}px - ${columns - 1} * 0.3rem) / ${columns})`;
  grid.style.gridTemplateColumns = first + " minmax(0, 1fr)".repeat(columns - 1);
  const boxes = chart.panels.map(() => element(grid, "div", "panel"));
  return Promise.all(chart.panels.map((panel, i) => drawPanel(boxes[i], panel, margin && i % columns ? 0 : margin, backend)));
}

// For each label, how its key in the legend looks.
function legendKeys(chart, themed) {
  const marks = chart.panels.flatMap((panel) => panel.marks).filter((mark) => mark.label && chart.legend);
  return [...new Set(marks.map((mark) => mark.label))].map((label) => {
    const own = marks.filter((mark) => mark.label === label);
    const mark = own.find(({ kind }) => kind === "line") ?? own.at(-1);
    const [height, opacity] = mark.kind === "line" ? [Math.ceil(1.2 * mark.width), mark.opacity] : [9, Math.min(2 * mark.opacity, 1)];
    return { label, colour: colourOf(mark.fills?.[0] ?? mark.colour, themed), dash: mark.dash ?? [], height, opacity };
  });
}

function drawLegend(legend, chart, panels, hidden) {
  for (const { label, colour, dash, height, opacity } of legendKeys(chart, themeOf(legend))) {
    const button = element(legend, "button", "");
    let end = 0;
    const stops = dash.map((length, i) => `${i % 2 ? "transparent" : colour} ${end}px ${(end += length)}px`);
    const background = dash.length ? `repeating-linear-gradient(90deg, ${stops.join()})` : colour;
    Object.assign(element(button, "span", "key").style, { background, height: `${height}px`, opacity });
    button.append(label);
    button.ariaPressed = true;
    button.addEventListener("click", () => {
      button.ariaPressed = hidden.delete(label) || !hidden.add(label);
      for (const [name, renderers] of panels.flatMap(({ drawn }) => drawn)) for (const renderer of renderers) renderer.visible = !hidden.has(name);
    });
  }
}

function drawColourBar(box, { title, colours, ticks }) {
  const shades = element(box, "div", "shades");
  shades.style.background = `linear-gradient(90deg, ${colours.join()})`;
  for (const [at, text] of ticks) element(shades, "span", "", text).style.left = `${100 * at}%`;
  box.append(title);
}

function clearPanels(root) {
  for (const box of root.querySelectorAll(".panel")) box.plot?.document?.clear();
}

async function drawChart(figure) {
  const chart = JSON.parse(figure.dataset.chart);
  for (const panel of chart.panels) [panel.x, panel.y] = [chart.axes[panel.x], chart.axes[panel.y]];
  clearPanels(figure);
  figure.querySelector(".chart")?.remove();
  const whole = element(figure, "div", "chart");
  figure.prepend(whole);
  whole.classList.toggle("dark", DARK.matches);
  const [legend, grid, readout] = ["legend", "panels", "readout"].map((name) => element(whole, "div", name));
  if (chart.colour_bar) drawColourBar(element(whole, "div", "colour-bar"), chart.colour_bar);
  const hidden = new Set();
  const panels = await drawPanels(grid, chart, NARROW.matches ? 1 : chart.columns, "canvas");
  for (const { box, view, panel } of panels) {
    box.addEventListener("dblclick", () => view.reset());
    followPointer(box, view, panel, hidden, readout);
  }
  drawLegend(legend, chart, panels, hidden);
  offerSaving(element(whole, "div", "save"), chart, panels, hidden);
  figure.dataset.drawn = "yes";
}

async function drawCharts(root) {
  for (const figure of root.querySelectorAll("figure[data-chart]")) {
    await drawChart(figure);
    await new Promise((resolve) => setTimeout(resolve)); // the page answers meanwhile
  }
}
