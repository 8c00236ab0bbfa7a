// Pages are built from elements and text nodes only, so a user's text can never become markup.

/** el("p.note", { id: "x", onclick }, "text", child). Attributes are optional; empty children are left out. */
export function el(selector, ...rest) {
  const [tag, ...classes] = selector.split(".");
  const node = document.createElement(tag);
  node.classList.add(...classes);
  const attributes = rest[0]?.constructor === Object ? rest.shift() : {};
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") node[name] = value;
    else if (value === true) node.setAttribute(name, "");
    else if (value !== false && value != null) node.setAttribute(name, value);
  }
  return fill(node, rest);
}

export function fill(node, ...children) {
  node.replaceChildren(...children.flat(Infinity).filter(Boolean));
  return node;
}

/** A function that redraws `node` only when its data changes, which keeps focus and spares screen readers. */
export function drawer(node, draw) {
  let drawn;
  return (...data) => {
    const key = JSON.stringify(data);
    if (key !== drawn) fill(node, draw(...data));
    drawn = key;
  };
}

export const pause = (ms) => new Promise((resolve) => setTimeout(resolve, ms));
