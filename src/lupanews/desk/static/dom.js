// Elements from values. Strings only ever become text, so no article can bring markup with it.

/** `on…` adds a listener, and `style` is an object, which the page's policy allows. */
export function h(tag, attributes = {}, ...children) {
  return build(document.createElement(tag), attributes, children);
}

export function svg(tag, attributes = {}, ...children) {
  return build(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
}

/** Replace an element's children. Arrays are spread, and what is absent or empty is left out. */
export function fill(element, ...children) {
  element.replaceChildren(...children.flat(Infinity).filter(Boolean));
  return element;
}

/** Return an address that is safe to follow, or `null`. */
export function webAddress(address) {
  return /^https?:\/\//i.test(address ?? "") ? address : null;
}

function build(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (value == null || value === false) continue;
    if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
    else if (name === "style")
      Object.entries(value).forEach((x) => element.style.setProperty(...x));
    else element.setAttribute(name, value === true ? "" : value);
  }
  return fill(element, children);
}
