// The desk as this operator sees it: the running session, or else the last one that they followed, until it expires.

import { drawer, el } from "../shared/dom.js";
import { icon } from "../shared/icons.js";
import { counted, stepState, t, traitName } from "../shared/site.js";
import { awaitsRuling, facts, headline, openRecord, recordOf } from "./record.js";
import { ask, Problem } from "./station.js";
import { alertBox, attempt, badge, empty, timeOfDay } from "./widgets.js";
import { kindName, resultOf } from "./wording.js";

const STEP_TONES = { asked: "busy", done: "good", failed: "warn" };

export class Desk {
  #content = el("div.stack", { "aria-live": "polite" });
  #alert = alertBox();
  #drawContent = drawer(this.#content, (session) => this.#picture(session));
  #followed = null;
  #shown = {};
  // It stays outside what is redrawn, so that a new step cannot swallow a click.
  #cancelButton = el("button.danger", { hidden: true, onclick: () => this.#cancel() }, t("Cancel the session"));
  element = el(
    "section.card.desk",
    el("header", el("h2", t("At the desk")), this.#cancelButton),
    this.#alert,
    this.#content,
  );

  /** `changed` has the whole screen brought up to date at once. */
  constructor(scopes, changed) {
    this.may = (scope) => scopes.includes(scope);
    this.changed = changed;
  }

  /** The last client's result goes first, so that it is never taken for this one's. */
  async start(path, request) {
    this.#followed = null;
    this.clear();
    const session = await ask(path, { ...request, reference: request.reference || crypto.randomUUID() });
    if (session.state === "finished") {
      throw new Problem({ cause: t("That reference was used before"), remedy: t("Use a new one for each session.") });
    }
    this.#followed = session.reference;
    this.changed();
  }

  async update(atDesk) {
    if (atDesk?.state === "running") {
      this.#followed = atDesk.reference;
      return this.#draw(atDesk);
    }
    const reference = this.#followed;
    const session = reference && (await ask(`record?${new URLSearchParams({ reference })}`));
    if (reference !== this.#followed) return;
    if (session?.signed && !awaitsRuling(session) && this.#hasExpired(resultOf(session))) this.#followed = null;
    this.#draw(session);
  }

  /** Counted from its first showing, since this computer's clock may not be the station's. */
  #hasExpired({ reference, kind, decided_at, expires_at }) {
    const key = `${kind} ${reference}`;
    if (this.#shown.key !== key) this.#shown = { key, sinceMs: performance.now() };
    return performance.now() - this.#shown.sinceMs > Date.parse(expires_at) - Date.parse(decided_at);
  }

  clear() {
    this.#draw(null);
  }

  #cancel() {
    attempt(this.#alert, () => ask("cancel", { reference: this.#followed }).then(this.changed));
  }

  #draw(session) {
    this.#cancelButton.hidden = !(session?.reference && session.state === "running");
    this.#drawContent(session);
  }

  #picture(session) {
    if (!session) return empty("shield", t("The desk is free."));
    if (!session.reference) return empty("lock", `${t("The desk is busy.")} ${holder(session)}`);
    if (session.state === "running") return running(session);
    const rule = el("button.primary", { onclick: () => openRecord(session, this) }, t("Rule on this referral"));
    return [recordOf(session), awaitsRuling(session) && this.may("rule") && el("div.buttons", rule)];
  }
}

const running = (session) => [
  headline(session, holder(session)),
  facts(session),
  el("ol.steps", session.steps?.map(stepRow)),
];

function holder({ kind, requested_by: name, channel, started_at }) {
  return t("{kind} by {name} ({channel}), since {time}", {
    kind: kindName(kind),
    name,
    channel,
    time: timeOfDay(started_at),
  });
}

function stepRow(step) {
  const detail = step.state === "asked" && [
    el("small", t(step.prompt)),
    step.hint && el("small.hint", t("Another try: {hint}", { hint: t(step.hint) })),
  ];
  return el(
    "li",
    el("span.medal", icon(step.trait)),
    el("div", el("strong", traitName(step.trait)), " ", el("span.muted", counted(step)), detail),
    badge({ tone: STEP_TONES[step.state] ?? "quiet", ...stepState(step) }),
  );
}
