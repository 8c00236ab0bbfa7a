// What the client reads.

import { el } from "../shared/dom.js";
import { icon } from "../shared/icons.js";
import { battery, counted, stepState, t, traitName } from "../shared/site.js";

function message(tone, picture, title, ...more) {
  return el(
    `section.message.${tone}`,
    el("span.medal", icon(picture)),
    el("h1", title),
    more.map((each) => each && el("p", each)),
  );
}

export const unavailable = () =>
  message("quiet", "clock", t("This desk is not available just now"), t("Please ask a member of staff."));

export const unpaired = () =>
  message("quiet", "screen", t("This screen is not connected"), t("Open it with the link on the operator's screen."));

export function stage({ kind, outcome, steps }, previews) {
  if (!kind) return message("busy", "shield", t("Welcome"), t("A member of staff will start your identity check."));
  if (outcome) return result(outcome);
  const asked = steps.filter((step) => step.state === "asked");
  if (asked.length) return asked.map((step) => request(step, previews.elementOf(step)));
  const asleep = steps.find((step) => step.state === "wake");
  return asleep ? wake(asleep) : message("busy", "clock", t("One moment, please"), t("Please stay at the desk."));
}

function result(outcome) {
  switch (outcome) {
    case "accept":
      return message("good", "tick", t("Thank you"), t("Your identity is confirmed."));
    case "enrolled":
      return message("good", "tick", t("Thank you"), t("You are now enrolled."));
    case "captured":
      return message("good", "tick", t("Thank you"), t("The test is finished."));
    default:
      return message("busy", "people", t("A member of staff will help you"), t("Please stay at the desk."));
  }
}

function wake(step) {
  const [title, how] =
    step.trait === "signature"
      ? [t("Please wake the pen"), t("Take off its cap, or press its button.")]
      : [t("Please switch the sensor on"), t("Press its button, or ask a member of staff.")];
  return message("busy", step.trait, title, how, battery(step.battery_percent));
}

function request(step, preview) {
  const advice = step.hint && step.hint !== step.prompt && t(step.hint);
  return el(
    "section.request",
    el(
      "div.words",
      el("p.trait", icon(step.trait), [traitName(step.trait), counted(step)].filter(Boolean).join(" · ")),
      el("h1", t(step.prompt)),
      step.hint && el("p.hint", icon("info"), el("span", el("strong", t("Once more, please.")), " ", advice)),
    ),
    el("div.preview", { "aria-hidden": "true" }, preview),
  );
}

export function progress(steps) {
  const item = (step) => {
    const { picture, words } = stepState(step);
    return el("li", { "data-state": step.state }, icon(picture), el("strong", traitName(step.trait)), words);
  };
  return steps.length > 1 && el("ol", steps.map(item));
}
