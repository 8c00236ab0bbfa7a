// Referrals, history and clients.

import { drawer, el } from "../shared/dom.js";
import { t, traitName } from "../shared/site.js";
import { awaitsRuling, openRecord } from "./record.js";
import { ask } from "./station.js";
import {
  alertBox,
  attempt,
  badge,
  checkbox,
  dialog,
  empty,
  field,
  named,
  notice,
  table,
  textInput,
  when,
} from "./widgets.js";
import { kindName, outcomeOf, reasonOf } from "./wording.js";

function sessionList(desk, nothing) {
  const row = (session) => [
    when(session.started_at),
    named(session.client),
    [kindName(session.kind), el("small", [session.activity, session.requested_by].filter(Boolean).join(" · "))],
    badge(outcomeOf(session)),
    reasonOf(session),
    el(
      "button",
      { onclick: () => openRecord(session, desk) },
      awaitsRuling(session) && desk.may("rule") ? t("Review") : t("Details"),
    ),
  ];
  const headings = [t("Started"), t("Client"), t("Session"), t("Outcome"), t("Reason"), ""];
  const element = el("section.card.list");
  return {
    element,
    draw: drawer(element, (sessions) => (sessions.length ? table(headings, sessions.map(row)) : nothing())),
  };
}

export function referralsView(desk) {
  const { element, draw } = sessionList(desk, () => empty("tick", t("No referral awaits a ruling.")));
  return { element, update: ({ referrals }) => draw(referrals) };
}

export function historyView(desk) {
  const { element, draw } = sessionList(desk, () => empty("clock", t("There has been no session yet.")));
  return { element, update: async () => draw(await ask("history")) };
}

export function clientsView(desk) {
  const [alert, found] = [alertBox(), el("div")];
  const search = () => {
    const data = new FormData(filter);
    const wanted = { text: data.get("text").trim(), locked_out_only: data.has("locked") };
    return attempt(alert, () => ask("clients", wanted).then(draw));
  };
  const filter = el(
    "form.filter",
    { onsubmit: (event) => (event.preventDefault(), search()) },
    textInput("text", {
      required: false,
      type: "search",
      "aria-label": t("Part of a name"),
      placeholder: t("Part of a name"),
    }),
    el("button", t("Search")),
    checkbox(t("Only those who are locked out"), { name: "locked", onchange: search }),
  );

  const unlock = (client) => attempt(alert, () => ask("unlock", { client }).then(search));
  const row = ({ name, enrolled_at, traits, locked_out }) => [
    named(name),
    when(enrolled_at, { dateStyle: "medium" }),
    traits.map(traitName).join(", "),
    badge(
      locked_out
        ? { tone: "bad", picture: "lock", words: t("Locked out") }
        : { tone: "good", picture: "tick", words: t("Enrolled") },
    ),
    el(
      "div.buttons",
      locked_out && desk.may("rule") && el("button", { onclick: () => unlock(name) }, t("Lift the lock-out")),
      desk.may("erase") && el("button.danger", { onclick: () => confirmErasure(name, search) }, t("Erase")),
    ),
  ];
  const headings = [t("Client"), t("Since"), t("Traits"), t("Standing"), ""];
  const draw = drawer(found, ({ clients, more }) => [
    clients.length ? table(headings, clients.map(row)) : empty("people", t("No client was found.")),
    more && notice("quiet", "info", t("There are more. Search to find them.")),
  ]);
  return { element: el("section.card.list", filter, alert, found), opened: search };
}

function confirmErasure(client, erased) {
  const typed = textInput("client", { oninput: () => (erase.disabled = typed.value.normalize() !== client) });
  const erase = el("button.danger", { disabled: true }, t("Erase for good"));
  const fields = [
    el("p", named(client)),
    notice("bad", "alert", t("This erases the client's templates, consents and history. It cannot be undone.")),
    field(t("Type the client's name to confirm"), typed),
  ];
  dialog(t("Erase this client?"), fields, erase, () => ask("erase", { client }).then(erased));
}
