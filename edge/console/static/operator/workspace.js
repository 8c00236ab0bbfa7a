// The frame around the views, for one sign-in. Dropping it drops everything that the operator saw.

import { drawer, el, fill } from "../shared/dom.js";
import { icon } from "../shared/icons.js";
import { site, t, testMark } from "../shared/site.js";
import { Desk } from "./desk.js";
import { devicesView } from "./devices.js";
import { clientsView, historyView, referralsView } from "./lists.js";
import { enrolView, verifyView } from "./sessions.js";
import { ask } from "./station.js";
import { warningsView } from "./warnings.js";
import { alertBox, attempt, notice } from "./widgets.js";

const faulty = ({ devices }) => devices.filter((device) => device.state === "faulty").length;

const tabs = () => [
  { name: "verify", scope: "verify", picture: "shield", title: t("Verify"), make: verifyView },
  { name: "enrol", scope: "enrol", picture: "enrol", title: t("Enrol"), make: enrolView },
  {
    name: "referrals",
    scope: "review",
    picture: "flag",
    title: t("Referrals"),
    make: referralsView,
    count: (now) => now.referrals.length,
  },
  { name: "history", scope: "review", picture: "clock", title: t("History"), make: historyView },
  { name: "clients", scope: "review", picture: "people", title: t("Clients"), make: clientsView },
  { name: "devices", picture: "plug", title: t("Devices"), make: devicesView, count: faulty },
];

export class Workspace {
  #title = el("h1");
  #trouble = alertBox();
  #drawTrouble = drawer(this.#trouble, (message) => message && notice("bad", "alert", message));
  #warnings = warningsView();
  #content = el("div.content");
  #desk;
  #tabs;
  #view;
  #visitor;

  constructor(overview, changed) {
    this.operator = overview.operator;
    this.#desk = new Desk(overview.scopes, changed);
    this.#tabs = tabs().filter((tab) => !tab.scope || this.#desk.may(tab.scope));
    for (const tab of this.#tabs) {
      tab.counter = el("span.count");
      tab.button = el(
        "button",
        { onclick: () => this.#open(tab, overview) },
        icon(tab.picture),
        el("span", tab.title),
        tab.counter,
      );
    }
    const signOut = () => attempt(this.#trouble, () => ask("sign-out", {}).then(changed));
    const side = el(
      "aside",
      el("p.brand", icon("shield"), el("span", "biostation", el("small", site.station))),
      el(
        "nav",
        this.#tabs.map((tab) => tab.button),
      ),
      overview.client_screen_url &&
        el("a", { href: overview.client_screen_url, target: "_blank" }, icon("screen"), t("Client's screen")),
      el("div.operator", el("strong", overview.operator), el("button", { onclick: signOut }, t("Sign out"))),
    );
    const header = el("header", this.#title, overview.visitors && this.#visitorSelector(overview.visitors), testMark());
    this.element = el("div.workspace", side, el("main", header, this.#trouble, this.#warnings.element, this.#content));
    this.#open(this.#tabs[0], overview);
  }

  async update(overview) {
    const now = { ...overview, referrals: this.#desk.may("review") ? await ask("referrals") : [] };
    for (const tab of this.#tabs) tab.counter.textContent = tab.count?.(now) || "";
    this.#warnings.update(now.warnings);
    if (this.#visitor && document.activeElement !== this.#visitor) this.#visitor.value = now.visitors.current;
    await Promise.all([this.#desk.update(now.desk), this.#view.update?.(now)]);
    this.#drawTrouble(null);
  }

  showTrouble(message) {
    this.#drawTrouble(message);
    this.#desk.clear();
  }

  #open(tab, overview) {
    for (const each of this.#tabs) each.button.ariaCurrent = each === tab ? "page" : null;
    this.#title.textContent = tab.title;
    this.#view = tab.make(this.#desk, overview);
    this.#content.dataset.view = tab.name;
    fill(this.#content, this.#view.element, this.#view.withDesk && this.#desk.element);
    this.#view.opened?.();
    this.#desk.changed();
  }

  #visitorSelector({ choices }) {
    const choose = () => attempt(this.#trouble, () => ask("demo/visitor", { current: this.#visitor.value }, "PUT"));
    this.#visitor = el(
      "select",
      { onchange: choose },
      choices.map((name) => el("option", { value: name }, name)),
    );
    return el("label.demo", el("span", t("Demo: who is at the desk")), this.#visitor);
  }
}
