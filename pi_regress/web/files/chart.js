// Draws the server's charts with plotly, which is fetched only once the numbers are on screen.
let library;
const load = () => library ??= new Promise((resolve, reject) => {
  const script = Object.assign(document.createElement("script"), { src: "/plotly.js", onload: resolve });
  script.onerror = () => { library = null; script.remove(); reject(); };
  requestAnimationFrame(() => setTimeout(() => document.head.append(script)));
});
// plotly reads tags in its texts.
const plain = (text) => text.replaceAll("&", "&amp;").replaceAll("<", "&lt;");
const SYMBOLS = { alarm: "triangle-up", refill: "diamond", drop: "diamond-open" };

// With `select`, dragging across the chart calls that with the two times.
export async function draw(element, chart, select) {
  element.hidden = !chart;
  element.latest = [chart, select];
  if (!chart) return;
  try { await load(); } catch { return; }
  if (element.latest[0] !== chart || !element.offsetWidth) return;
  const style = getComputedStyle(element);
  const [data, band, fit, ink, quiet, grid] = ["data", "band", "fit", "ink", "quiet", "line"]
    .map((name) => style.getPropertyValue(`--${name}`).trim());
  const line = (color, width, dash) => ({ mode: "lines", line: { color, width, dash } });
  const looks = {
    range: { ...line(band, 1), fill: "toself", fillcolor: band, hoverinfo: "skip" },
    mean: line(data, 1.3),
    points: { mode: "markers", marker: { color: data, size: chart.x_title ? 9 : 5 } },
    untrusted: { mode: "markers", marker: { color: ink, size: 6, symbol: "x" } },
    curve: line(fit, 2.6),
    forecast: line(fit, 2, "dash"),
    target: line(quiet, 1.2, "dot"),
  };
  const traces = chart.series.map(({ role, name, x, y }) => ({ x, y, name, ...looks[role] }));
  for (const kind of new Set(chart.marks.map((mark) => mark[1]))) {
    const marks = chart.marks.filter((mark) => mark[1] === kind);
    traces.push({
      name: kind, x: marks.map((mark) => mark[0]), y: marks.map(() => 0.97), yaxis: "y2", mode: "markers", cliponaxis: false,
      text: marks.map((mark) => plain(mark[2])), hoverinfo: "x+text",
      marker: { color: ink, size: 9, symbol: SYMBOLS[kind] ?? "square-open" },
    });
  }
  // plotly's own legend takes half of a phone's chart.
  const keys = [...chart.series.filter((each) => each.name).map((each) => [each.role, each.name]), ...new Map(chart.marks.map(([, kind]) => [kind, kind]))];
  element.nextElementSibling.replaceChildren(...keys.map(([className, textContent]) => Object.assign(document.createElement("span"), { className: `key-${className}`, textContent })));
  const axis = (text) => ({ title: { text: plain(text), standoff: 8 }, gridcolor: grid, zeroline: false, ticks: "outside", ticklen: 5, tickcolor: "transparent", automargin: true });
  await Plotly.react(element, traces, {
    width: element.offsetWidth, height: element.offsetHeight, margin: { l: 10, r: 10, t: 10, b: 10 },
    paper_bgcolor: "transparent", plot_bgcolor: "transparent",
    font: { family: style.fontFamily, size: 0.75 * parseFloat(style.fontSize), color: quiet },
    xaxis: { ...axis(chart.x_title), type: chart.x_title ? "linear" : "date", range: chart.x_range?.slice(), showgrid: false, tickangle: 0, nticks: element.offsetWidth / 100 + 1 | 0 },
    yaxis: { ...axis(chart.y_title), fixedrange: true, exponentformat: "none" },
    yaxis2: { overlaying: "y", range: [0, 1], visible: false, fixedrange: true },
    shapes: chart.marks.map(([x]) => ({ type: "line", x0: x, x1: x, yref: "paper", y0: 0, y1: 0.97, line: { color: quiet, width: 0.6, dash: "dot" } })),
    showlegend: false,
  }, { staticPlot: !select, displayModeBar: false, doubleClick: false, showTips: false });
  element.removeAllListeners?.("plotly_relayout");
  if (select) element.on("plotly_relayout", (change) => {
    const ends = [0, 1].map((end) => Date.parse(change[`xaxis.range[${end}]`]?.replace(" ", "T")));
    if (ends[0] < ends[1]) select(...ends);
  });
}

const redraw = () => document.querySelectorAll(".chart").forEach((each) => each.latest && draw(each, ...each.latest));
addEventListener("resize", redraw);
matchMedia("(prefers-color-scheme: dark)").addEventListener("change", redraw);
