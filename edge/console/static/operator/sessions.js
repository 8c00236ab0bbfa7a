// The two forms that start a session.

import { drawer, el } from "../shared/dom.js";
import { t, traitName } from "../shared/site.js";
import { healthSummary } from "./devices.js";
import { Problem } from "./station.js";
import { checkbox, field, form, textInput } from "./widgets.js";

const typed = (data, name) => data.get(name).trim();

export function verifyView(desk, { activities, default_activity }) {
  const options = activities.map((name) => el("option", { value: name, selected: name === default_activity }, name));
  const fields = [
    clientField(),
    field(t("Activity"), el("select", { name: "activity" }, options)),
    field(t("The bank's reference (optional)"), textInput("reference", { required: false })),
  ];
  const start = async (data) => {
    await desk.start("verifications", {
      client: typed(data, "client"),
      activity: data.get("activity"),
      reference: typed(data, "reference"),
    });
    node.reset();
  };
  const node = form(start, fields, el("button.primary", t("Start verification")));
  const health = healthSummary();
  const element = el("div.stack", el("section.card", el("h2", t("New verification")), node), health.element);
  return { element, withDesk: true, update: health.update };
}

export function enrolView(desk) {
  const modes = [
    el("option", { value: "new" }, t("A new client")),
    el("option", { value: "add" }, t("Add to an enrolled client")),
    desk.may("erase") && el("option", { value: "replace" }, t("Replace an enrolled client's templates")),
  ];
  const traits = el("div.choices");
  const drawTraits = drawer(traits, (all) =>
    all.map(([trait, works]) =>
      checkbox(traitName(trait), { name: "trait", value: trait, checked: works, disabled: !works }),
    ),
  );
  const twin = el("div"); // offered only once the station has taken someone for another client
  const offerTwin = drawer(
    twin,
    (offered) => offered && checkbox(t("I have made sure that this is another person"), { name: "distinct" }),
  );
  const fields = [
    clientField(),
    field(t("Kind of enrolment"), el("select", { name: "mode" }, modes)),
    el("fieldset", el("legend", t("Traits")), traits),
    el(
      "fieldset.vouch",
      checkbox(t("I have checked the client's ID"), { name: "id_checked", required: true }),
      checkbox(t("The client consents to the storing of these traits"), { name: "consent", required: true }),
      checkbox(t("They also let their scores be kept, to calibrate the station (optional)"), { name: "calibration" }),
      twin,
    ),
  ];
  const start = async (data) => {
    // To the station, no trait means every trait, which is not what the client agreed to.
    if (!data.has("trait")) throw new Problem({ cause: t("No trait is chosen"), remedy: t("Choose at least one.") });
    const warning = t("This destroys all of the client's present templates. Go on?");
    if (data.get("mode") === "replace" && !confirm(warning)) return;
    const vouched = { id_checked: data.has("id_checked"), consent: data.has("consent") };
    await desk.start("enrolments", {
      client: typed(data, "client"),
      mode: data.get("mode"),
      traits: data.getAll("trait"),
      calibration_consent: data.has("calibration"),
      distinct: data.has("distinct"),
      ...vouched,
    });
    offerTwin(false);
    node.reset();
  };
  const node = form(start, fields, el("button.primary", t("Start enrolment")));
  const update = ({ devices, switched_off, desk: session }) => {
    if (session) offerTwin(session.reason === "duplicate");
    const works = (trait) =>
      !switched_off.includes(trait) &&
      devices.some((each) => each.trait === trait && ["ready", "asleep"].includes(each.state));
    drawTraits([...new Set(devices.map((each) => each.trait))].map((trait) => [trait, works(trait)]));
  };
  return { element: el("section.card", el("h2", t("New enrolment")), node), withDesk: true, update };
}

const clientField = () => field(t("Client"), textInput("client"));
