// Numbers and words come from the server, and are only ever set as text.
import { draw } from "/chart.js";

const POLL_MS = 2000, PATIENCE_MS = 4000, HOUR = 3600e3;
const zone = Intl.DateTimeFormat().resolvedOptions().timeZone;
const $ = (selector, within = document) => within.querySelector(selector);
const copy = (template) => $(template).content.firstElementChild.cloneNode(true);
const view = () => ["history", "bench"].find((name) => location.hash === `#${name}`) ?? "now";
function make(tag, ...children) {
  const element = document.createElement(tag);
  element.append(...children);
  return element;
}
// Redraws only what has changed, which keeps the focus, and spares screen readers.
function ifChanged(element, data, fill) {
  if (element.shown !== (element.shown = JSON.stringify(data))) fill(element);
}

async function api(path, query, body, patience = 30000) {
  const sent = body && { method: "POST", headers: { "Content-Type": "application/json" }, body: JSON.stringify(body) };
  const answer = await fetch(`/api/${path}?${new URLSearchParams({ zone, ...query })}`, { ...sent, signal: AbortSignal.timeout(patience) })
    .then((reply) => reply.json()).catch(() => ({ error: "no answer from the Pi" }));
  if (answer.error) throw new Error(answer.error);
  return answer;
}

// Now

let heardAt = 0, polls = 0, timer;
async function poll() {
  clearTimeout(timer);
  if (document.hidden) return;
  const turn = ++polls;
  const now = await api("now", {}, null, PATIENCE_MS).catch((error) => error);
  if (turn !== polls) return;
  timer = setTimeout(poll, POLL_MS);
  if (now instanceof Error) return showLive(null, [`No live numbers: ${now.message}`]);
  heardAt = Date.now();
  showLive(now, now.troubles);
  if (view() === "now") showCards($("#now-view"), now.cards);
  if (view() === "bench") showCards($("#bench-cards"), now.cards.filter((card) => card.is_run), now.may_act), showRuns();
}

function showLive(now, troubles) {
  $("#live").textContent = now ? `● Live, ${new Date(now.time).toLocaleTimeString()}` : "○ Not live";
  ifChanged($("#troubles"), troubles, (list) => list.replaceChildren(...troubles.map((text) => make("p", text))));
  if (!now) forgetNumbers();
}

function forgetNumbers() {
  for (const article of document.querySelectorAll("article")) fillCard(article, { reading: "--", remarks: [] });
}

function fillCard(article, card) {
  for (const key of ["state", "reading", "trend", "forecast", "calibration"]) $(`.${key}`, article).textContent = card[key] ?? "";
  $(".reading", article).dataset.verdict = card.reading;
  $(".remarks", article).textContent = card.remarks.join(" · ");
  draw($(".chart", article), card.chart);
}

function showCards(parent, cards, mayAct) {
  ifChanged(parent, [mayAct, cards.map((card) => [card.fit, card.label, card.typed])], () => parent.replaceChildren(...cards.map((card) => {
    const article = copy("#card");
    $(".label", article).textContent = card.label;
    if (mayAct !== undefined) $(".words", article).after(actions(card, mayAct));
    return article;
  })));
  cards.forEach((card, index) => fillCard(parent.children[index], card));
}

// Bench

function actions({ fit, typed }, mayAct) {
  const part = copy("#actions"), enter = $(".enter", part), reset = $(".reset", part);
  [enter.hidden, reset.hidden, $(".locked", part).hidden] = [!(mayAct && typed), !mayAct, mayAct];
  $(".typed", part).textContent = typed;
  const send = (path, body, form) => async (event) => {
    event.preventDefault();
    if (part.isBusy) return;
    part.isBusy = true;
    try {
      $(".said", part).textContent = (await api(path, {}, { fit, ...body() })).said;
      form?.reset();
    } catch (error) { $(".said", part).textContent = `▲ ${error.message}`; }
    part.isBusy = false;
    poll();
  };
  enter.onsubmit = send("enter", () => ({ value: enter.elements.value.valueAsNumber }), enter);
  $(".undo", part).onclick = send("enter", () => ({ undo: true }));
  reset.onsubmit = send("reset", () => ({ label: reset.elements.label.value }), reset);
  return part;
}

async function showRuns() {
  const runs = await api("runs").catch(() => null);
  if (runs) ifChanged($("#runs"), runs, (card) => {
    card.hidden = !runs.rows.length;
    $("#no-runs").hidden = !card.hidden || $("#bench-cards").hasChildNodes();
    $("thead", card).replaceChildren(make("tr", ...runs.header.map((text) => make("th", text))));
    $("tbody", card).replaceChildren(...runs.rows.map((run) => {
      const button = Object.assign(make("button", run.cells[0]), { onclick: () => showRun(run), title: "Show its curve" });
      const row = make("tr", ...[button, ...run.cells.slice(1)].map((cell) => make("td", cell)));
      row.cells[2].dataset.verdict = run.verdict;
      return row;
    }));
    $("p", card).textContent = runs.left_out ? `${runs.left_out} earlier runs are in “pi-regress export runs”.` : "";
  });
}

async function showRun({ fit, run, cells }) {
  const { chart, message } = await api("run", { fit, run }).catch((error) => error);
  $("#run").hidden = false;
  $("#run h2").textContent = [...cells.slice(0, 3), !chart && (message ?? "no readings are stored")].filter(Boolean).join(" · ");
  draw($("#run .chart"), chart);
  $("#run").scrollIntoView({ block: "nearest" });
}

// History

let stretch, asked = 0;
const localTime = (time) => new Date(time - new Date(time).getTimezoneOffset() * 60e3).toISOString().slice(0, 16);
const spans = [...$("#spans").children];

async function showLast(button) {
  const setup = await api("setup").catch((error) => { $("#note").textContent = `▲ ${error.message}`; });
  if (!setup) return;
  for (const [select, names] of [[$("#channel"), setup.channels], [$("#model"), setup.models]])
    ifChanged(select, names, () => select.replaceChildren(...names.map((name) => new Option(name))));
  button ??= spans.find((each) => each.value * HOUR >= setup.window) ?? spans.at(-1);
  showStretch(setup.now - button.value * HOUR, setup.now, button);
}

async function showStretch(from, to, button) {
  stretch = [from, to, button];
  for (const each of spans) each.setAttribute("aria-pressed", each === button);
  for (const [input, time] of [[$("#from"), from], [$("#to"), to]]) if (input.value !== localTime(time)) input.value = localTime(time);
  const query = { channel: $("#channel").value, from, to }, turn = ++asked;
  $("#csv").href = `/api/history.csv?${new URLSearchParams(query)}`;
  const found = await api("history", { ...query, model: $("#model").value }).catch((error) => ({ facts: [], note: `▲ ${error.message}` }));
  if (turn !== asked) return;
  $("#facts").replaceChildren(...found.facts.map(([name, value]) => make("div", make("dt", name), make("dd", value))));
  $("#note").textContent = found.note;
  const marks = found.chart?.marks ?? [];
  $("#events").hidden = !marks.length;
  $("#events ul").replaceChildren(...marks.map(([time, , text]) => make("li", `${new Date(time).toLocaleString()}: ${text}`)));
  draw($("#history-chart"), found.chart, showStretch);
}

for (const button of spans) button.onclick = () => showLast(button);
$("#channel").onchange = $("#model").onchange = () => showStretch(...stretch);
$("#from").onchange = $("#to").onchange = () => {
  const [from, to] = [$("#from"), $("#to")].map((input) => Date.parse(input.value));
  if (from > 0 && to > 0) showStretch(from, to);
};

function route() {
  for (const link of $("nav").children) {
    link.setAttribute("aria-current", link.hash === `#${view()}`);
    $(`${link.hash}-view`).hidden = link.hash !== `#${view()}`;
  }
  forgetNumbers();
  if (view() === "history") stretch && !stretch[2] ? showStretch(...stretch) : showLast(stretch?.[2]);
  poll();
}
// A phone that wakes still has on screen what it showed when it went to sleep.
function expire() {
  if (heardAt && Date.now() - heardAt > POLL_MS + PATIENCE_MS) {
    $("#live").textContent = "○ Not live";
    forgetNumbers();
  }
}
setInterval(expire, 1000);
document.addEventListener("visibilitychange", () => { expire(); poll(); });
addEventListener("hashchange", route);
route();
