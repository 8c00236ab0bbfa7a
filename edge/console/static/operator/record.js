// A finished session: its outcome, each trait's evidence and the ruling.

import { el } from "../shared/dom.js";
import { icon } from "../shared/icons.js";
import { t, traitName } from "../shared/site.js";
import { ask } from "./station.js";
import { dialog, field, named, notice, table, when } from "./widgets.js";
import { kindName, outcomeOf, reasonOf, resultOf, rulingOf, statusOf } from "./wording.js";

const signed = (value) => `${value < 0 ? "−" : "+"}${Math.abs(value).toFixed(1)}`;

export function headline(session, detail) {
  const { tone, picture, words } = outcomeOf(session);
  return el(`div.headline.${tone}`, el("span.medal", icon(picture)), el("div", el("h3", words), el("p", detail)));
}

export function facts(session, more = []) {
  const rows = [
    [t("Client"), session.client && named(session.client)],
    [t("Activity"), session.activity],
    [t("Started by"), session.requested_by],
    ...more,
  ];
  return el(
    "dl.facts",
    rows.map(([name, value]) => value && el("div", el("dt", name), el("dd", value))),
  );
}

export function recordOf(session) {
  const ruling = rulingOf(session);
  const result = resultOf(session);
  const passes = ["accept", "approved"].includes(result?.outcome);
  return [
    headline(session, ruling ? t("Ruled by {name}", { name: ruling.ruled_by }) : reasonOf(session)),
    facts(session, [
      passes ? [t("Valid until"), when(result.expires_at)] : [t("Started"), when(session.started_at)],
      [t("Traits"), !session.decision && result?.traits.map(traitName).join(", ")],
    ]),
    session.ruling_note && notice("quiet", "info", el("bdi", session.ruling_note)),
    session.decision?.traits.length > 0 && evidence(session.decision),
    session.explanation && el("p.muted", t(session.explanation)),
    el("p.reference", t("Reference"), " ", el("bdi", session.reference)),
  ];
}

function evidence({ traits, evidence: total, threshold }) {
  const reach = 1.1 * Math.max(1, ...[total, threshold, ...traits.map((each) => each.evidence)].map(Math.abs));
  const rows = traits.map((each) => [
    el("span.labelled", icon(each.trait), traitName(each.trait)),
    each.quality == null ? "–" : `${Math.round(100 * each.quality)}%`,
    each.evidence == null
      ? el("span", statusOf(each), each.note && el("small", t(each.note)))
      : bar(each.evidence, reach),
  ]);
  if (total != null && threshold != null) {
    const needed = el("small", t("{evidence} is needed", { evidence: signed(threshold) }));
    rows.push([[el("strong", t("Together")), needed], "", bar(total, reach, threshold)]);
  }
  const scale = el("span.scale", el("span", t("Against")), el("span", t("Evidence")), el("span", t("For")));
  return el("div.evidence", table([t("Trait"), t("Quality"), scale], rows));
}

/** From the middle: to the right for the claim, to the left against it. */
function bar(value, reach, threshold) {
  const track = el(`span.track.${value < 0 ? "bad" : "good"}`, el("span.amount"), threshold != null && el("span.mark"));
  const shares = { "--from": Math.min(value, 0), "--size": Math.abs(value), "--mark": threshold };
  for (const [name, amount] of Object.entries(shares)) track.style.setProperty(name, amount / reach);
  return el("span.bar", track, el("span.figure", signed(value)));
}

export const awaitsRuling = (session) => session.outcome === "refer" && !session.ruling;

/** Shows a session; to someone who may rule on it, with the means to. */
export function openRecord(session, desk) {
  if (!(awaitsRuling(session) && desk.may("rule"))) return dialog(kindName(session.kind), recordOf(session));
  const text = el("textarea", { name: "note", rows: 2, maxlength: 1000, required: true });
  const note = field(t("Note: what did you check?"), text);
  const buttons = [
    el("button.danger", { name: "ruling", value: "decline", formnovalidate: true }, t("Decline")),
    session.client && el("button.primary", { name: "ruling", value: "approve" }, t("Approve")),
  ];
  dialog(t("Rule on this referral"), [recordOf(session), note], buttons, async (data) => {
    await ask("rulings", {
      reference: session.reference,
      approve: data.get("ruling") === "approve",
      note: data.get("note"),
    });
    desk.changed();
  });
}
