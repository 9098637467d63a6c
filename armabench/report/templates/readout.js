// What a chart says of the place that is pointed at.
const show = (value) => value.toLocaleString("en", { maximumSignificantDigits: Math.abs(value) < 1e5 ? 5 : 7 });
const inSlots = (axis) => Boolean(axis.ticks.length && axis.limits); // each name's dots stand side by side

function nameAt(axis, at) {
  if (axis.scale === "time") return new Date(at).toISOString().slice(0, 16).replace("T00:00", "").replace("T", " ");
  const names = axis.names.length ? axis.names : axis.ticks;
  const name = names.find(([place]) => (inSlots(axis) ? Math.abs(place - at) < 0.5 : place === at || Math.abs(place / at - 1) < 1e-8))?.[1];
  // Such a name is whole, and the title of its axis may be no more than a remark on the scale.
  return axis.names.length && name ? name : `${axis.title} ${name ?? show(at)}`.trim();
}

function tileAt(panel, x, y, hidden) {
  for (const mark of panel.marks.filter(({ label }) => !hidden.has(label))) {
    const i = mark.x.findIndex((own, k) => own === Math.round(x) && mark.y[k] === Math.round(y));
    if (i < 0) continue;
    const value = mark.values?.[i] == null ? (mark.texts?.[i] ?? "") : show(mark.values[i]);
    return [`${nameAt(panel.x, mark.x[i])}, ${nameAt(panel.y, mark.y[i])}`, `${mark.label || panel.title} ${value}`.trim()];
  }
  return [];
}

// Lines of text: the place nearest to the pointer, and each visible mark's value there.
function valuesAt(panel, pointer, hidden, width) {
  if (panel.marks.some(({ kind }) => kind === "tiles")) return tileAt(panel, pointer.x, pointer.y, hidden);
  const [along, up] = inSlots(panel.y) ? ["y", "x"] : ["x", "y"];
  const axis = panel[along];
  const at = inSlots(axis) ? Math.round(pointer[along]) : pointer[along];
  const distance = (x) => Math.abs(axis.scale === "log" ? Math.log(x / at) : x - at);
  const points = panel.marks
    .filter((mark) => !hidden.has(mark.label) && (mark.label || mark.kind !== "band"))
    .map((mark) => {
      const gaps = mark[along].map((x, i) => (mark[up][i] === null ? Infinity : distance(x)));
      const i = gaps.reduce((best, gap, k) => (gap < gaps[best] ? k : best), 0);
      return { mark, i, gap: gaps[i] };
    });
  const nearest = points.reduce((best, point) => (point.gap < best.gap ? point : best), { gap: Infinity });
  const reach = inSlots(axis) ? 0.5 : nearest.gap + (axis.scale === "log" ? 0 : width / 500);
  if (!nearest.mark || nearest.gap > reach) return [];
  const lines = new Map();
  for (const { mark, i } of points.filter(({ gap }) => gap <= reach)) {
    const line = lines.get(mark.label) ?? lines.set(mark.label, {}).get(mark.label);
    const [starts, ends] = [mark[up], mark[`${up}2`]];
    if (ends && mark.label) line.range = ends[i] === null ? "" : `${show(starts[i])} to ${show(ends[i])}`;
    else if ((ends ?? starts)[i] !== null) line.value = show((ends ?? starts)[i]);
  }
  const texts = [...lines].map(([label, { value, range }]) => `${label} ${value && range ? `${value} (${range})` : (value ?? range ?? "")}`.trim());
  return [nameAt(axis, nearest.mark[along][nearest.i]), ...texts];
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

function followPointer(box, view, panel, hidden, readout) {
  box.addEventListener("pointerleave", (event) => event.pointerType === "touch" || readout.replaceChildren());
  for (const kind of ["pointermove", "pointerdown"]) {
    box.addEventListener(kind, (event) => {
      const { left, top } = view.el.getBoundingClientRect();
      const pointer = { x: view.frame.x_scale.invert(event.clientX - left), y: view.frame.y_scale.invert(event.clientY - top) };
      place(readout, event, valuesAt(panel, pointer, hidden, box.plot.x_range.end - box.plot.x_range.start));
    });
  }
}
