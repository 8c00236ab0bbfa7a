// Asks the station how things stand, for ever, and shows the workspace or the sign-in form.

import { el, fill } from "../shared/dom.js";
import { icon } from "../shared/icons.js";
import { entitle, loadSite, site, t, testMark } from "../shared/site.js";
import { ask } from "./station.js";
import { field, form, notice, textInput } from "./widgets.js";
import { Workspace } from "./workspace.js";

const BUSY_POLL_MS = 250;
const IDLE_POLL_MS = 1000;
const STILL_HERE_EVERY_MS = 20_000;

let workspace = null;
let signingIn = false;
let changed = () => {};
let toldMs = performance.now();

async function showSignIn() {
  await loadSite();
  entitle(t("Operator's screen"));
  const signIn = (data) => ask("sign-in", Object.fromEntries(data)).then(() => changed());
  const fields = [
    workspace && notice("quiet", "info", t("You have been signed out.")),
    field(t("Name"), textInput("name", { autocomplete: "username" })),
    field(
      t("Password"),
      textInput("password", { type: "password", maxlength: 1024, autocomplete: "current-password" }),
    ),
  ];
  const card = el(
    "section.card",
    el("span.medal", icon("shield")),
    el("h1", t("Sign in")),
    el("p.muted", site.station),
    form(signIn, fields, el("button.primary", t("Sign in"))),
  );
  fill(document.body, el("main.sign-in", card, testMark()));
  card.querySelector("input").focus();
  [workspace, signingIn] = [null, true];
}

async function showWorkspace(overview) {
  await loadSite();
  entitle(t("Operator's screen"));
  workspace = new Workspace(overview, () => changed());
  fill(document.body, workspace.element);
  signingIn = false;
}

/** True while a session runs. */
async function refresh() {
  try {
    const overview = await ask("overview");
    if (workspace?.operator !== overview.operator) await showWorkspace(overview);
    await workspace.update(overview);
    return overview.desk?.state === "running";
  } catch (problem) {
    if (problem.code === "unauthenticated") {
      if (!signingIn) await showSignIn();
    } else if (workspace) workspace.showTrouble(problem.message);
    else if (!signingIn) fill(document.body, el("main.sign-in", notice("bad", "alert", problem.message)));
    return false;
  }
}

function stillHere() {
  if (!workspace || performance.now() - toldMs < STILL_HERE_EVERY_MS) return;
  toldMs = performance.now();
  ask("still-here", {}).catch(() => {}); // the next refresh meets the same problem, and shows it
}

addEventListener("pointerdown", stillHere);
addEventListener("keydown", stillHere);

for (;;) {
  const { promise: due, resolve } = Promise.withResolvers();
  changed = resolve;
  const busy = await refresh().catch(() => false);
  setTimeout(resolve, busy ? BUSY_POLL_MS : IDLE_POLL_MS);
  await due;
}
