// What the station's daily checks have found. The headline is for the operator; cause and remedy are for support.

import { drawer, el } from "../shared/dom.js";
import { t } from "../shared/site.js";
import { notice } from "./widgets.js";

function headlineOf({ check, subject, verdict }) {
  const failed = verdict === "fail";
  if (subject === "centre") return t("The link to the centre needs attention.");
  const headlines = {
    certificate: failed ? t("A certificate is not valid.") : t("A certificate will expire soon."),
    disk: failed ? t("The disk is full.") : t("The disk will soon be full."),
    backup: t("The backups need attention."),
    clock: t("The station's clock may be wrong."),
    broker: t("The station cannot reach the bank's systems."),
    battery: t("Charge {device}.", { device: subject }),
    calibration: t("{device} needs calibrating.", { device: subject }),
  };
  return headlines[check] ?? t("{device} needs attention.", { device: subject });
}

export function warningsView() {
  const element = el("div.warnings", { role: "status" });
  const row = (warning) =>
    notice(warning.verdict === "fail" ? "bad" : "warn", "alert", [
      el("strong", headlineOf(warning), warning.check !== "battery" && ` ${t("Please tell your support.")}`),
      el("small", `${t(warning.cause)}. ${t(warning.remedy)}`),
    ]);
  return { element, update: drawer(element, (warnings) => warnings.map(row)) };
}
