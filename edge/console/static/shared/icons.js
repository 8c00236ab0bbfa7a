// Line drawings on a 24 by 24 grid.

const SVG = "http://www.w3.org/2000/svg";
const RING = "M12 3a9 9 0 1 0 0 18a9 9 0 1 0 0-18";
const CORNERS = "M3 8V5a2 2 0 0 1 2-2h3M16 3h3a2 2 0 0 1 2 2v3M21 16v3a2 2 0 0 1-2 2h-3M8 21H5a2 2 0 0 1-2-2v-3";
const PERSON = "M9 4a3.5 3.5 0 1 0 0 7a3.5 3.5 0 1 0 0-7M2.5 20v-1a5 5 0 0 1 5-5h3a5 5 0 0 1 5 5v1";

const PATHS = {
  signature: "M4 17l1-4l10-10l4 4l-10 10l-5 1zM13 5l4 4M12 21h9",
  voice: "M9 6a3 3 0 0 1 6 0v5a3 3 0 0 1-6 0zM5.5 11a6.5 6.5 0 0 0 13 0M12 17.5V21M9 21h6",
  gait: "M13 2.5a1.7 1.7 0 1 0 0 3.4a1.7 1.7 0 1 0 0-3.4M12 8.5l-1 5.5l3.5 3l.5 4.5M11 14l-1 4l-3 3.5M7 12.5l1.5-3l3.5-1l2.5 3.5l3 1",
  face: `${CORNERS}M9 9v1.5M15 9v1.5M8.5 14.5a4.5 4.5 0 0 0 7 0`,
  face3d: `${CORNERS}M12 6.5l5 2.7v5.6l-5 2.7l-5-2.7V9.2zM7 9.2l5 2.8l5-2.8M12 12v5.5`,
  gaze: "M2 12c2.5-4.5 6-7 10-7s7.5 2.5 10 7c-2.5 4.5-6 7-10 7s-7.5-2.5-10-7M12 9a3 3 0 1 0 0 6a3 3 0 1 0 0-6",
  vein: "M8 13V5.5a1.5 1.5 0 0 1 3 0V11V4a1.5 1.5 0 0 1 3 0v7V5.5a1.5 1.5 0 0 1 3 0V12V8.5a1.5 1.5 0 0 1 3 0V15a6.5 6.5 0 0 1-12 3.5l-3.5-5.2a1.5 1.5 0 0 1 2.3-1.8z",
  fingerprint:
    "M4 14v-3a8 8 0 0 1 16 0v3M6.5 19c1-2 1.5-4 1.5-8a4 4 0 0 1 8 0c0 4 .3 6 1.5 8M12 11c0 4.5-.5 7.5-2 10M14 21l-.4-2",
  shield: "M12 2.5l8 3v6c0 5-3.3 8.5-8 10c-4.7-1.5-8-5-8-10v-6zM8.5 12l2.5 2.5l4.5-5",
  tick: "M5 12.5l4.5 4.5l9.5-10",
  cross: "M6 6l12 12M18 6L6 18",
  dash: "M6 12h12",
  alert: "M12 3.5l9.5 16.5h-19zM12 10v4.5M12 17.2v.1",
  info: `${RING}M12 11v5.5M12 7.7v.1`,
  clock: `${RING}M12 7v5l3 2`,
  now: `${RING}M12 10a2 2 0 1 0 0 4a2 2 0 1 0 0-4`,
  moon: "M20 14.5A8.5 8.5 0 0 1 9.5 4A8.5 8.5 0 1 0 20 14.5",
  battery: "M3 8h16v9H3zM21.5 11v3",
  enrol: `${PERSON}M19 8v6M16 11h6`,
  people: `${PERSON}M16 4.2a3.5 3.5 0 0 1 0 6.6M18.5 14.4a5 5 0 0 1 3 4.6v1`,
  flag: "M5 21V4h13l-2.5 4.5L18 13H5",
  plug: "M9 3v4M15 3v4M6 7h12v4a6 6 0 0 1-12 0zM12 17v4",
  screen: "M3 4.5h18v12H3zM12 16.5V20M8 20h8",
  lock: "M5 11h14v9.5H5zM8 11V7.5a4 4 0 0 1 8 0V11",
};

/** Decoration: the text beside it always says the same. */
export function icon(name) {
  const svg = document.createElementNS(SVG, "svg");
  svg.setAttribute("viewBox", "0 0 24 24");
  svg.setAttribute("class", "icon");
  svg.setAttribute("aria-hidden", "true");
  svg.appendChild(document.createElementNS(SVG, "path")).setAttribute("d", PATHS[name] ?? PATHS.now);
  return svg;
}
