// Each device's health. Anyone may look; switching and testing need the scope.

import { drawer, el, fill } from "../shared/dom.js";
import { icon } from "../shared/icons.js";
import { battery, t, traitName } from "../shared/site.js";
import { ask } from "./station.js";
import { alertBox, attempt, badge, empty, notice } from "./widgets.js";
import { healthOf } from "./wording.js";

export function devicesView(desk) {
  const [alert, list] = [alertBox(), el("ul.devices")];
  const readings = new Map(); // they change all the time, so they are updated apart from the buttons

  const buttons = ({ device, trait }, off) => [
    el(
      "button",
      { disabled: off, onclick: () => attempt(alert, () => desk.start("test-captures", { trait: device })) },
      t("Test capture"),
    ),
    el(
      "button",
      { onclick: () => attempt(alert, () => ask("switch", { trait, enabled: off }).then(desk.changed)) },
      off ? t("Switch on") : t("Switch off"),
    ),
  ];
  const row = (device, switchedOff) => {
    readings.set(device.device, el("small.readings"));
    return el(
      "li",
      el("span.medal", icon(device.trait)),
      el(
        "div",
        el("strong", traitName(device.trait)),
        " ",
        el("span.muted", device.device),
        readings.get(device.device),
      ),
      badge(healthOf(device, switchedOff)),
      desk.may("devices") && el("div.buttons", buttons(device, switchedOff.includes(device.trait))),
      device.state === "lent" && notice("quiet", "info", `${t(device.cause)}. ${t(device.remedy)}`),
      device.state === "faulty" && notice("bad", "alert", [el("strong", `${t(device.cause)}.`), " ", t(device.remedy)]),
    );
  };
  const draw = drawer(list, (devices, switchedOff) =>
    devices.length
      ? devices.map((device) => row(device, switchedOff))
      : el("li", empty("plug", t("No device is configured."))),
  );

  const update = ({ devices, switched_off }) => {
    draw(
      devices.map(({ device, trait, state, cause, remedy }) => ({ device, trait, state, cause, remedy })),
      switched_off,
    );
    for (const device of devices) fill(readings.get(device.device), readingsOf(device));
  };
  return { element: el("section.card", el("h2", t("Health")), alert, list), withDesk: desk.may("devices"), update };
}

export function healthSummary() {
  const list = el("ul.summary");
  const draw = drawer(list, (rows) =>
    rows.map(([trait, health]) => el("li", el("span.labelled", icon(trait), traitName(trait)), badge(health))),
  );
  const update = ({ devices, switched_off }) => draw(devices.map((each) => [each.trait, healthOf(each, switched_off)]));
  return { element: el("section.card", el("h2", t("Devices")), list), update };
}

function readingsOf({ rate_hz, lost, restarts, battery_percent }) {
  const figures = [
    rate_hz > 0 && t("{rate} Hz", { rate: Math.round(rate_hz) }),
    lost > 0 && t("Readings lost: {lost}", { lost }),
    restarts > 0 && t("Restarts: {restarts}", { restarts }),
  ];
  return [battery(battery_percent), figures.map((words) => words && el("span", words))];
}
