// Choosing a series or cell: by typing, from a list, or by a control for each swept key.
const MOST_CHOICES = 300;
const fold = (text) => text.normalize("NFKC").toLowerCase().replaceAll("\u2212", "-").trim();
const wordsOf = (text) => text.split(/[\s,=:[\]]+/).filter(Boolean);

async function unpack(pack) {
  const bytes = Uint8Array.from(atob(pack.dataset.views), (character) => character.charCodeAt(0));
  const text = await new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream("deflate"))).text();
  return text.split("\0");
}

// A number must be whole, so that 0.5 finds neither -0.5 nor 0.55. Any other word may be a part.
function holds(value, word) {
  if (Number.isNaN(Number(word))) return value.includes(word);
  return value.split(/[\s,=:[\]()]+/).some((own) => own && Number(own) === Number(word));
}

// Each typed word, with the controls whose value may hold it: the one last named, or else any.
function wishesIn(typed, controls) {
  const words = wordsOf(typed);
  const has = ({ folded }, word) => folded.some((value) => holds(value, fold(word)));
  const named = (same) => controls.find(({ title, key }) => same(title) || same(key));
  const wishes = [];
  let [last, waiting] = [null, false]; // a key waits for the first word of its value
  words.forEach((word, i) => {
    const control = named((name) => name === word) ?? named((name) => fold(name) === fold(word)); // d is not D
    // A key's name can also be a word of some value, as in "Student t" beside the key T.
    const inValue = controls.some(({ folded }) => folded.some((value) => wordsOf(value).includes(fold(word))));
    const isKey = control && (!inValue || (i + 1 < words.length && has(control, words[i + 1])));
    if (isKey) last = control;
    else wishes.push({ word: fold(word), among: last && (waiting || has(last, word)) ? [last] : controls });
    waiting = isKey;
  });
  return wishes;
}

// The views that match, with those first that have a value which was typed in full.
function matching(typed, names, controls) {
  const [all, whole] = [[...names.keys()], fold(typed)];
  let [found, exact] = [all, () => 0];
  if (!controls.length) found = all.filter((i) => whole.split(/\s+/).every((word) => names[i].includes(word)));
  else {
    const wishes = wishesIn(typed, controls);
    for (const { word, among } of wishes) {
      const fits = among.map(({ folded, places }) => [folded.map((value) => holds(value, word)), places]);
      found = found.filter((i) => names[i] === whole || fits.some(([fit, places]) => fit[places[i]]));
    }
    const wished = (control) => (own) => wishes.some(({ word, among }) => word === own && among.includes(control));
    const inFull = controls.map((control) => [control.folded.map((value) => wordsOf(value).every(wished(control))), control.places]);
    exact = (i) => inFull.filter(([full, places]) => full[places[i]]).length;
  }
  return found.sort((a, b) => (names[b] === whole) - (names[a] === whole) || exact(b) - exact(a));
}

function setUpChooser(chooser) {
  const names = JSON.parse(chooser.dataset.names);
  const folded = names.map(fold);
  const [search, choice, count, view] = ["input", ":scope > select", ".count", ".view"].map((part) => chooser.querySelector(part));
  const [packs, size] = [chooser.querySelectorAll("template"), Number(chooser.dataset.pack)];
  const selects = chooser.querySelectorAll(".controls select");
  const controls = JSON.parse(chooser.dataset.controls).map((own, i) => ({ ...own, folded: own.values.map(fold), select: selects[i] }));
  let shown = null;
  async function show() {
    if (choice.value !== "") for (const { select, places } of controls) select.value = places[choice.value];
    if (choice.value === shown) return;
    const index = (shown = choice.value);
    // The views were escaped as the rest of the page was, and no script may run from them.
    const html = index === "" ? "" : (await unpack(packs[Math.floor(index / size)]))[index % size];
    if (index !== shown) return;
    clearPanels(view);
    view.innerHTML = html;
    await drawCharts(view);
  }
  function list(found) {
    choice.replaceChildren(...found.slice(0, MOST_CHOICES).map((i) => new Option(names[i], i)));
    count.textContent = `${found.length.toLocaleString("en")} of ${names.length.toLocaleString("en")}`;
    if (found.length > MOST_CHOICES) count.textContent += `; the list has the first ${MOST_CHOICES}`;
    return show();
  }
  const filter = () => list(matching(search.value, folded, controls));
  for (const { select, values } of controls) {
    values.forEach((value, place) => select.add(new Option(value, place)));
    select.addEventListener("change", () => {
      search.value = "";
      const found = [...names.keys()].filter((i) => controls.every(({ select, places }) => places[i] === select.selectedIndex));
      list(found);
      if (!found.length) count.textContent = "This page has no results for these values.";
    });
  }
  search.addEventListener("input", filter);
  choice.addEventListener("change", show);
  return filter();
}
