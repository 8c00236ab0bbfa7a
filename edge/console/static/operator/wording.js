// The station's codes in the operator's words. A code that is not here is shown as it is.

import { t } from "../shared/site.js";

const look = (tone, picture, words) => ({ tone, picture, words });

export const kindName = (kind) =>
  ({ verify: t("Verification"), enrol: t("Enrolment"), trigger: t("Test capture") })[kind] ?? kind;

export const rulingOf = (session) => session.ruling && JSON.parse(session.ruling.payload);

/** The station's last signed word on a session. */
export const resultOf = (session) => rulingOf(session) ?? (session.signed && JSON.parse(session.signed.payload));

export function outcomeOf(session) {
  const looks = {
    accept: look("good", "tick", t("Accepted")),
    refer: look("warn", "flag", t("Referred")),
    approved: look("good", "tick", t("Approved")),
    declined: look("bad", "cross", t("Declined")),
    enrolled: look("good", "tick", t("Enrolled")),
    captured: look("good", "tick", t("Captured")),
    failed: look("bad", "alert", t("Failed")),
    abandoned: look("quiet", "dash", t("Abandoned")),
  };
  return looks[(rulingOf(session) ?? session).outcome] ?? look("busy", "now", t("In progress"));
}

export function reasonOf({ reason }) {
  const reasons = {
    match: t("The samples match"),
    no_match: t("The samples do not match"),
    conflict: t("The traits disagree"),
    poor_sample: t("No usable sample"),
    too_little_evidence: t("Too little evidence"),
    unsupported_target: t("These traits cannot meet the activity's target"),
    replay: t("A sample was seen before"),
    spoof_suspected: t("A spoof is suspected"),
    invalid_score: t("A score was invalid"),
    locked_out: t("The client is locked out"),
    not_stored: t("The decision could not be stored"),
    shadow: t("The station is still learning, so staff decide"),
    centre_unreachable: t("The centre cannot be reached"),
    duplicate: t("This person seems to be enrolled under another name"),
    done: t("Completed"),
    device_fault: t("A device failed"),
    refused: t("The station refused"),
    cancelled: t("Cancelled"),
    timed_out: t("Timed out"),
    face_changed: t("Another person took the client's place"),
    client_changed: t("The client's record changed"),
    restarted: t("The station restarted"),
    station_fault: t("The station failed"),
  };
  return reasons[reason] ?? reason;
}

export function statusOf({ status }) {
  const statuses = {
    unusable: t("No usable sample"),
    device_fault: t("A device failed"),
    set_aside: t("Set aside"),
    not_enrolled: t("Not enrolled"),
    not_calibrated: t("Not calibrated"),
    other_model: t("Enrolled with a model that this station lacks"),
  };
  return statuses[status] ?? reasonOf({ reason: status });
}

export function healthOf(device, switchedOff) {
  if (switchedOff.includes(device.trait)) return look("quiet", "dash", t("Switched off"));
  return {
    ready: look("good", "tick", t("Ready")),
    starting: look("busy", "clock", t("Starting")),
    asleep: look("quiet", "moon", t("Asleep")),
    lent: look("quiet", "clock", t("In maintenance")),
    faulty: look("bad", "alert", t("Faulty")),
  }[device.state];
}
