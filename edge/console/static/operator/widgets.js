// The parts that the operator's views are made of.

import { el, fill } from "../shared/dom.js";
import { icon } from "../shared/icons.js";
import { site, t } from "../shared/site.js";
import { Problem } from "./station.js";

export const badge = ({ tone, picture, words }) => el(`span.badge.${tone}`, icon(picture), words);

export const notice = (tone, picture, words) => el(`p.notice.${tone}`, icon(picture), el("span", words));

export const empty = (picture, words) => el("div.empty.quiet", el("span.medal", icon(picture)), el("p", words));

/** A user's text, kept from reordering its neighbours if it runs from right to left. */
export const named = (client) => (client ? el("bdi.name", client) : el("span.muted", "–"));

export function when(iso, style = { dateStyle: "medium", timeStyle: "short" }) {
  return new Date(iso).toLocaleString(site.language === "en" ? "en-GB" : site.language, style);
}

export const timeOfDay = (iso) => when(iso, { timeStyle: "medium" });

export function field(label, control) {
  return el("label.field", el("span", label), control);
}

export const textInput = (name, attributes = {}) =>
  el("input", { name, required: true, maxlength: 128, autocomplete: "off", spellcheck: "false", ...attributes });

export const checkbox = (label, attributes) =>
  el("label.check", el("input", { type: "checkbox", ...attributes }), label);

export function table(headings, rows) {
  const head = el(
    "thead",
    el(
      "tr",
      headings.map((heading) => el("th", { scope: "col" }, heading)),
    ),
  );
  return el(
    "table",
    head,
    el(
      "tbody",
      rows.map((cells) =>
        el(
          "tr",
          cells.map((cell) => el("td", cell)),
        ),
      ),
    ),
  );
}

/** Runs `work`, and tells in `alert` why it failed. */
export async function attempt(alert, work) {
  fill(alert);
  try {
    await work();
  } catch (problem) {
    if (!(problem instanceof Problem)) throw problem;
    fill(alert, notice("bad", "alert", problem.message));
  }
}

export const alertBox = () => el("div", { role: "alert" });

/** `submit` gets the form's data, with the value of the button that was pressed. A second press meanwhile is ignored. */
export function form(submit, fields, buttons) {
  const alert = alertBox();
  const node = el("form", fields, alert, el("div.buttons", buttons));
  node.onsubmit = async (event) => {
    event.preventDefault();
    if (node.ariaBusy) return;
    node.ariaBusy = "true";
    await attempt(alert, () => submit(new FormData(node, event.submitter))).finally(() => (node.ariaBusy = null));
  };
  return node;
}

/** A modal form, which closes once `submit` has succeeded. */
export function dialog(title, fields, buttons = [], submit = null) {
  const close = el("button", { type: "button", onclick: () => node.close() }, t("Close"));
  const submitAndClose = async (data) => {
    await submit(data);
    node.close();
  };
  const content = form(submitAndClose, fields, [close, buttons]);
  const node = el("dialog", { "aria-label": title, onclose: () => node.remove() }, el("h2", title), content);
  document.body.appendChild(node).showModal();
}
