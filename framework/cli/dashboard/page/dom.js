// Making and updating elements. A string is only ever added as a text node, never as markup.

export const byId = (id) => document.getElementById(id);

const isGiven = (value) => value !== null && value !== undefined && value !== false;

function fill(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    // The security policy refuses a style attribute, but not the style object.
    if (name === "style") element.style.cssText = value;
    else if (isGiven(value)) element.setAttribute(name, value);
  }
  for (const child of children.flat(Infinity).filter(isGiven)) element.append(child);
  return element;
}

export const html = (tag, attributes, ...children) =>
  fill(document.createElement(tag), attributes, children);

export const svg = (tag, attributes, ...children) =>
  fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

function copyAttributes(from, to) {
  for (const name of to.getAttributeNames()) {
    if (name !== "open" && !from.hasAttribute(name)) to.removeAttribute(name);
  }
  for (const { name, value } of from.attributes) {
    if (to.getAttribute(name) === value) continue;
    if (name === "style") to.style.cssText = value;
    else to.setAttribute(name, value);
  }
}

// Changes only what differs, so that focus, selection and scrolling outlive a refresh.
export function update(parent, ...children) {
  const wanted = children.flat(Infinity).filter(isGiven);
  wanted.forEach((child, index) => {
    const node = child instanceof Node ? child : new Text(child);
    const old = parent.childNodes[index];
    if (!old) {
      parent.append(node);
    } else if (old.nodeName !== node.nodeName) {
      old.replaceWith(node);
    } else if (old instanceof Text) {
      if (old.data !== node.data) old.data = node.data;
    } else {
      copyAttributes(node, old);
      if (!old.hasAttribute("data-draws-itself")) update(old, [...node.childNodes]);
    }
  });
  while (parent.childNodes.length > wanted.length) parent.lastChild.remove();
}
