// Follows the station's feed for ever. Without it, the screen shows nothing of any client.

import { drawer, el, fill, pause } from "../shared/dom.js";
import { icon } from "../shared/icons.js";
import { entitle, loadSite, t, testMark } from "../shared/site.js";
import { Previews } from "./previews.js";
import { progress, stage, unavailable, unpaired } from "./scenes.js";

const SILENCE_MS = 3500; // the station speaks at least once a second
const RECONNECT_MS = 1000;

const header = el("header");
const main = el("main", { "aria-live": "polite" });
const footer = el("footer");
const dot = el("div.dot", { hidden: true });
const previews = new Previews();
fill(document.body, header, main, footer, dot);

const drawStage = drawer(main, (scene, trouble) =>
  scene ? stage(scene, previews) : { unavailable, unpaired }[trouble](),
);
const drawProgress = drawer(footer, progress);

function show({ dot: place, ...scene }, news) {
  previews.keepOnly(scene.steps);
  drawStage(scene);
  drawProgress(scene.steps);
  previews.add(news);
  showDot(place);
}

function clear(trouble) {
  previews.keepOnly([]);
  drawStage(null, trouble);
  drawProgress([]);
  showDot(null);
}

function showDot(place) {
  dot.hidden = !place;
  document.body.classList.toggle("following", Boolean(place));
  if (place) Object.assign(dot.style, { left: `${100 * place[0]}%`, top: `${100 * place[1]}%` });
}

async function* lines(body) {
  const reader = body.pipeThrough(new TextDecoderStream()).getReader();
  let rest = "";
  for (let read = await reader.read(); !read.done; read = await reader.read()) {
    const whole = (rest + read.value).split("\n");
    rest = whole.pop();
    yield* whole;
  }
}

/** Until the feed ends; then the trouble to show. */
async function follow() {
  await loadSite();
  entitle(t("Identity check"));
  fill(header, el("span.brand", icon("shield"), t("Identity check")), testMark());

  const link = new AbortController();
  const abortSoon = () => setTimeout(() => link.abort(), SILENCE_MS);
  let silence = abortSoon();
  const headers = { Authorization: `Bearer ${location.hash.slice(1)}` };
  const answer = await fetch("/client/feed", { headers, signal: link.signal });
  if (answer.status === 401) return "unpaired";
  for await (const line of lines(answer.body)) {
    clearTimeout(silence);
    silence = abortSoon();
    const message = JSON.parse(line);
    show(message.scene, message.previews);
  }
  return "unavailable";
}

for (;;) {
  clear(await follow().catch(() => "unavailable"));
  await pause(RECONNECT_MS);
}
