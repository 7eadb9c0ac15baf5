"use strict";
// Text from a run only ever reaches the page through textContent.

function add(parent, tag, attributes = {}, text = "") {
  const child = document.createElementNS(parent.namespaceURI, tag);
  for (const [name, value] of Object.entries(attributes)) child.setAttribute(name, value);
  child.textContent = text;
  return parent.appendChild(child);
}

const units = { d: 86400, h: 3600, m: 60, s: 1 };

function clock(seconds) {
  const parts = [];
  let rest = Math.round(seconds * 1000);
  for (const unit of "dhm") {
    const size = units[unit] * 1000;
    if (rest >= size) parts.push(Math.floor(rest / size) + unit);
    rest %= size;
  }
  return parts.join("") + (rest || !parts.length ? rest / 1000 + "s" : "");
}

// unclock reads what clock writes. It gives NaN for anything else.
function unclock(text) {
  if (!/^([\d.]+[dhms])+$/.test(text)) return NaN;
  return [...text.matchAll(/([\d.]+)(.)/g)].reduce((total, [, count, unit]) => total + count * units[unit], 0);
}

// matcher returns a test for text that has every word of the query, in any order and case.
function matcher(query) {
  const words = query.toLowerCase().split(/\s+/);
  return text => words.every(word => text.toLowerCase().includes(word));
}

const clamp = (value, least, most) => Math.max(least, Math.min(most, value));
const shorten = (text, length) => text.length > length ? text.slice(0, Math.max(length - 1, 0)) + "…" : text;
// nearest breaks a tie in time by the place in the trace: the first, or the closest to order.
function nearest(events, time, order = 0) {
  const gain = (event, best) => Math.abs(best.at - time) - Math.abs(event.at - time) || Math.abs(best.order - order) - Math.abs(event.order - order);
  return events.reduce((best, event) => gain(event, best) > 0 ? event : best, events[0]);
}
const isRequest = event => event.kind === "write" || event.kind === "read";
const isViolation = event => event.kind === "violation" || event.kind === "repeat";
const fromTemplate = id => document.getElementById(id).content.cloneNode(true);
