// The station's name, whether it is a test home, and the texts in its language.

import { el } from "./dom.js";
import { icon } from "./icons.js";

export const PATIENCE_MS = 10_000;
export const site = { station: "", test: false, language: "en", texts: {} };

export async function loadSite() {
  const answer = await fetch("/site.json", { signal: AbortSignal.timeout(PATIENCE_MS) });
  if (!answer.ok) throw new Error(answer.statusText);
  Object.assign(site, await answer.json());
}

/** The translation of an English text, with each {word} filled in. */
export function t(english, values = {}) {
  const text = Object.hasOwn(site.texts, english) ? site.texts[english] : english;
  return text.replace(/\{(\w+)\}/g, (placeholder, name) => values[name] ?? placeholder);
}

/** The page counts as translated if its title is. */
export function entitle(title) {
  document.title = title;
  document.documentElement.lang = Object.values(site.texts).includes(title) ? site.language : "en";
}

export function traitName(trait) {
  const names = {
    signature: t("Signature"),
    voice: t("Voice"),
    gait: t("Walk"),
    face: t("Face"),
    face3d: t("Face in 3D"),
    gaze: t("Gaze"),
    vein: t("Veins"),
    fingerprint: t("Fingerprint"),
  };
  return names[trait] ?? t(trait);
}

export function stepState(step) {
  const [picture, words] = {
    waiting: ["clock", t("Next")],
    wake: ["moon", t("Asleep")],
    asked: ["now", t("Now")],
    done: ["tick", t("Done")],
    failed: ["dash", t("Skipped")],
  }[step.state];
  return { picture, words };
}

export const counted = (step) => step.total > 1 && t("{number} of {total}", step);

export const battery = (percent) =>
  percent != null && el("span.battery", icon("battery"), t("Battery {percent}%", { percent }));

export const testMark = () =>
  site.test && el("span.test-mark", icon("alert"), t("Test station: not for real business"));
