// The client's own sample as it is given. Each lives only as long as its turn.

import { el } from "../shared/dom.js";
import { icon } from "../shared/icons.js";

const MOST_POINTS = 20_000;
const BARS = 36;
const BAR_EVERY_MS = 70;

export class Previews {
  #byTurn = new Map();

  keepOnly(steps) {
    const asked = steps.filter((step) => step.turn);
    this.#byTurn = new Map(
      asked.map((step) => [step.turn, this.#byTurn.get(step.turn) ?? { element: sign(step.trait) }]),
    );
  }

  elementOf(step) {
    return this.#byTurn.get(step.turn).element;
  }

  /** A turn shows its trait's sign until the first of its data tells which kind of preview it needs. */
  add(news) {
    for (const [turn, pieces] of Object.entries(news)) {
      const preview = this.#byTurn.get(Number(turn));
      if (!preview.view) {
        preview.view = pieces[0].points ? new Trace() : pieces[0].jpeg ? new Mirror() : new Meter();
        preview.element.replaceWith(preview.view.element);
        preview.element = preview.view.element;
      }
      preview.view.add(pieces);
    }
  }
}

const sign = (trait) => el("span.medal", icon(trait));

class Trace {
  element = el("canvas.trace", { width: 1200, height: 800 });
  #points = [];

  add(pieces) {
    this.#points = this.#points.concat(pieces.flatMap((piece) => piece.points)).slice(-MOST_POINTS);
    const { width, height } = this.element;
    const [across, down] = [0, 1].map((axis) => extent(this.#points.map((point) => point[axis])));
    const scale = 0.8 * Math.min(width / across.size, height / down.size);
    const pen = this.element.getContext("2d");
    pen.reset();
    Object.assign(pen, { lineWidth: 7, lineCap: "round", lineJoin: "round", strokeStyle: "#14508c" });
    let lastStroke;
    for (const [x, y, stroke] of this.#points) {
      const place = [width / 2 + (x - across.middle) * scale, height / 2 - (y - down.middle) * scale];
      if (stroke !== lastStroke) pen.moveTo(...place);
      pen.lineTo(...place);
      lastStroke = stroke;
    }
    pen.stroke();
  }
}

function extent(values) {
  const [least, most] = [Math.min(...values), Math.max(...values)];
  return { middle: (least + most) / 2, size: most - least || 1 };
}

class Mirror {
  #canvas = el("canvas");
  element = el("div.mirror", this.#canvas);

  async add(pieces) {
    const bytes = Uint8Array.from(atob(pieces.at(-1).jpeg), (character) => character.charCodeAt(0));
    const picture = await createImageBitmap(new Blob([bytes]));
    Object.assign(this.#canvas, { width: picture.width, height: picture.height });
    this.#canvas.getContext("2d").drawImage(picture, 0, 0);
    picture.close();
  }
}

class Meter {
  element = el(
    "div.meter",
    Array.from({ length: BARS }, () => el("span")),
  );
  #peak = 0;
  #shownMs = -Infinity;

  add(pieces) {
    this.#peak = Math.max(this.#peak, ...pieces.map((piece) => piece.level));
    if (performance.now() - this.#shownMs < BAR_EVERY_MS) return;
    const oldest = this.element.firstChild;
    oldest.style.setProperty("--level", this.#peak);
    this.element.append(oldest);
    [this.#peak, this.#shownMs] = [0, performance.now()];
  }
}
