// The operator's line to the station.

import { PATIENCE_MS, t } from "../shared/site.js";

export class Problem extends Error {
  constructor({ code, cause, remedy }) {
    super(`${t(cause)}. ${t(remedy)}`);
    this.code = code;
  }
}

/** A GET, or with a body a POST. Throws a Problem, whose code is "offline" if the station does not answer. */
export async function ask(path, body, method = body ? "POST" : "GET") {
  let answer, content;
  try {
    const headers = { "Content-Type": "application/json" };
    answer = await fetch(`/operator/${path}`, {
      method,
      headers,
      body: JSON.stringify(body),
      signal: AbortSignal.timeout(PATIENCE_MS),
    });
    content = answer.status === 204 ? null : await answer.json();
  } catch {
    throw new Problem({
      code: "offline",
      cause: t("The station does not answer"),
      remedy: t("This screen reconnects by itself."),
    });
  }
  if (!answer.ok) throw new Problem(content);
  return content;
}
