// Draws the charts that report/charts/ describes. Names reach the page through textContent only.
const DARK = matchMedia("screen and (prefers-color-scheme: dark)");
const numbers = (values) => values.map((value) => value ?? NaN); // Bokeh takes a typed array for one value
const themed = (name) => getComputedStyle(document.documentElement).getPropertyValue(`--${name}`).trim();
const colourOf = (mark) => (mark.colour === "ink" ? themed("ink") : mark.colour);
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

function drawMark(plot, mark) {
  const [x, y, color, alpha] = [numbers(mark.x), numbers(mark.y), colourOf(mark), mark.opacity];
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
  const fills = (mark.fills ?? []).map((fill) => (fill === "ink" ? themed("ink") : fill));
  const tiles = plot.rect({ x, y, width: 1, height: 1, fill_color: fills, line_color: themed("paper") });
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

function styleAxis([axis], [grid], spec, values) {
  const font = getComputedStyle(document.body).fontFamily;
  axis.setv({
    axis_label: plain(spec.title), axis_label_text_font_style: "normal", axis_label_text_color: themed("muted"),
    major_label_text_color: themed("muted"), axis_line_color: themed("muted"), major_tick_line_color: themed("muted"),
    minor_tick_line_color: null, axis_label_text_font_size: "12px", major_tick_in: 0, major_tick_out: 4,
    axis_label_text_font: font, major_label_text_font: font, major_label_policy: new Bokeh.NoOverlap({ min_distance: 4 }),
  });
  if (spec.ticks.length) {
    axis.ticker = new Bokeh.FixedTicker({ ticks: spec.ticks.map(([at]) => at).sort((a, b) => a - b) });
    axis.major_label_overrides = new Map(spec.ticks.map(([at, text]) => [at, plain(text)]));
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

const show = (value) => value.toLocaleString("en", { maximumSignificantDigits: Math.abs(value) < 1e5 ? 5 : 7 });

// Lines of text: the date nearest to the pointer, and each visible mark's value there.
function valuesAt(panel, at, hidden, reach) {
  const distance = (x) => Math.abs(panel.x.scale === "log" ? Math.log(x / at) : x - at);
  const points = panel.marks
    .filter((mark) => !hidden.has(mark.label) && (mark.label || mark.kind !== "band"))
    .map((mark) => {
      const gaps = mark.x.map((x, i) => (mark.y[i] === null ? Infinity : distance(x)));
      const i = gaps.reduce((best, gap, k) => (gap < gaps[best] ? k : best), 0);
      return { mark, i, gap: gaps[i] };
    });
  const nearest = points.reduce((best, point) => (point.gap < best.gap ? point : best), { gap: Infinity });
  if (!nearest.mark) return [];
  const x = nearest.mark.x[nearest.i];
  const date = () => new Date(x).toISOString().slice(0, 16).replace("T00:00", "").replace("T", " ");
  const tick = panel.x.ticks.find(([place]) => Math.abs(place - x) < (panel.x.limits ? 0.5 : 1e-9));
  const lines = new Map();
  for (const { mark, i } of points.filter(({ gap }) => gap <= nearest.gap + reach)) {
    const line = lines.get(mark.label) ?? lines.set(mark.label, {}).get(mark.label);
    if (mark.y2 && mark.label) line.range = mark.y2[i] === null ? "" : `${show(mark.y[i])} to ${show(mark.y2[i])}`;
    else if ((mark.y2 ?? mark.y)[i] !== null) line.value = show((mark.y2 ?? mark.y)[i]);
  }
  const texts = [...lines].map(([label, { value, range }]) => `${label} ${value && range ? `${value} (${range})` : (value ?? range ?? "")}`.trim());
  return [panel.x.scale === "time" ? date() : `${panel.x.title} ${tick?.[1] ?? show(x)}`.trim(), ...texts];
}

// Beside the pointer, on the side that has more room.
function place(readout, event, lines) {
  const whole = readout.parentNode.getBoundingClientRect();
  const x = event.clientX - whole.left;
  readout.textContent = lines.join("\n");
  const left = x < whole.width / 2 ? x + 16 : x - 16 - readout.offsetWidth;
  readout.style.left = `${Math.max(Math.min(left, whole.width - readout.offsetWidth), 0)}px`;
  readout.style.top = `${event.clientY - whole.top + 12}px`;
}

async function drawPanel(box, panel, height, hidden, readout) {
  if (panel.title) element(box, "div", "panel-title", panel.title);
  const scale = ({ scale }) => ({ time: "datetime", log: "log" })[scale] ?? "linear";
  const plot = Bokeh.Plotting.figure({
    x_axis_type: scale(panel.x), y_axis_type: scale(panel.y), x_range: rangeOf(panel.x), y_range: rangeOf(panel.y),
    tools: "box_zoom,pan,wheel_zoom,reset", height: Math.round(Math.max(90 * height, 150)), sizing_mode: "stretch_width",
    toolbar_location: "right", background_fill_color: null, border_fill_color: null, outline_line_color: null,
  });
  // On a phone, a drag scrolls the page until a tool is chosen.
  const zoom = matchMedia("(pointer: coarse)").matches ? null : plot.toolbar.tools[0];
  plot.toolbar.setv({ logo: null, autohide: true, active_drag: zoom });
  const drawn = panel.marks.map((mark) => [mark.label, drawMark(plot, mark)]);
  styleAxis(plot.xaxes, plot.xgrids, panel.x, panel.marks.flatMap((mark) => mark.x));
  styleAxis(plot.yaxes, plot.ygrids, panel.y, panel.marks.flatMap((mark) => mark.y));
  const view = await Bokeh.Plotting.show(plot, box);
  box.plot = plot;
  box.addEventListener("dblclick", () => view.reset());
  if (panel.marks.some((mark) => mark.texts || mark.kind === "tiles")) return drawn; // it shows its values
  box.addEventListener("pointerleave", (event) => event.pointerType === "touch" || readout.replaceChildren());
  for (const kind of ["pointermove", "pointerdown"]) {
    box.addEventListener(kind, (event) => {
      const at = view.frame.x_scale.invert(event.clientX - view.el.getBoundingClientRect().left);
      const width = plot.x_range.end - plot.x_range.start;
      const named = panel.x.ticks.length && panel.x.limits; // each name's dots stand side by side
      place(readout, event, valuesAt(panel, at, hidden, panel.x.scale === "log" ? 0 : named ? 0.45 : width / 500));
    });
  }
  return drawn;
}

async function drawChart(figure) {
  const chart = JSON.parse(figure.dataset.chart);
  for (const box of figure.querySelectorAll(".panel")) box.plot?.document?.clear();
  figure.querySelector(".chart")?.remove();
  const whole = element(figure, "div", "chart");
  figure.prepend(whole);
  whole.classList.toggle("dark", DARK.matches);
  const [legend, grid, readout] = ["legend", "panels", "readout"].map((name) => element(whole, "div", name));
  grid.style.setProperty("--columns", chart.columns);
  const hidden = new Set();
  const boxes = chart.panels.map(() => element(grid, "div", "panel"));
  const drawn = (await Promise.all(chart.panels.map((panel, i) => drawPanel(boxes[i], panel, chart.height, hidden, readout)))).flat();
  const marks = chart.panels.flatMap((panel) => panel.marks).filter((mark) => mark.label && chart.legend);
  for (const label of new Set(marks.map((mark) => mark.label))) {
    const own = marks.filter((mark) => mark.label === label);
    const mark = own.find(({ kind }) => kind === "line") ?? own.at(-1);
    const button = element(legend, "button", "");
    const key = element(button, "span", "key");
    const dash = mark.dash ?? [1];
    let end = 0;
    const stops = dash.map((length, i) => `${i % 2 ? "transparent" : colourOf(mark)} ${end}px ${(end += length)}px`);
    key.style.background = `repeating-linear-gradient(90deg, ${stops.join()})`;
    key.style.height = `${mark.kind === "line" ? Math.ceil(1.2 * mark.width) : 9}px`;
    key.style.opacity = mark.kind === "line" ? mark.opacity : 2 * mark.opacity;
    button.append(label);
    button.ariaPressed = true;
    button.addEventListener("click", () => {
      button.ariaPressed = hidden.delete(label) || !hidden.add(label);
      for (const [name, renderers] of drawn) for (const renderer of renderers) renderer.visible = !hidden.has(name);
    });
  }
  figure.dataset.drawn = "yes";
}

async function drawCharts(root) {
  for (const figure of root.querySelectorAll("figure[data-chart]")) {
    await drawChart(figure);
    await new Promise((resolve) => setTimeout(resolve)); // the page answers meanwhile
  }
}
