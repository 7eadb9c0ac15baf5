"use strict";
// Text from a run only ever reaches the page through textContent.

function add(parent, tag, attributes = {}, text = "") {
  const child = document.createElementNS(parent.namespaceURI, tag);
  for (const [name, value] of Object.entries(attributes)) child.setAttribute(name, value);
  child.textContent = text;
  return parent.appendChild(child);
}

function clock(seconds) {
  const parts = [];
  let rest = Math.round(seconds * 1000);
  for (const [unit, size] of [["d", 864e5], ["h", 36e5], ["m", 6e4]]) {
    if (rest >= size) parts.push(Math.floor(rest / size) + unit);
    rest %= size;
  }
  return parts.join("") + (rest || !parts.length ? rest / 1000 + "s" : "");
}

const clamp = (value, least, most) => Math.max(least, Math.min(most, value));
const shorten = (text, length) => text.length > length ? text.slice(0, Math.max(length - 1, 0)) + "…" : text;
const valueAt = (curve, time) => curve.findLast(([at]) => at <= time)?.[1] ?? 0;
const peak = curve => curve.reduce((most, [, value]) => Math.max(most, value), 1);
const nearest = (events, time) => events.reduce((best, event) => Math.abs(event.at - time) <= Math.abs(best.at - time) ? event : best, events[0]);
const isRequest = event => event.kind === "write" || event.kind === "read";

function sum(curves) {
  const changes = curves.flatMap(curve => curve.map(([at, value], i) => [at, value - (i ? curve[i - 1][1] : 0)]));
  const total = new Map();
  let value = 0;
  for (const [at, change] of changes.sort((a, b) => a[0] - b[0])) total.set(at, value += change);
  return [...total];
}

// openingSpan leaves out a long calm at the end of a run, which would squeeze all else into a corner.
function openingSpan({ seconds, groups, pending, lanes, faults, events }) {
  const last = [
    ...[pending, ...groups.flatMap(group => [group.target, group.ready])].map(curve => curve.at(-1)?.[0] ?? 0),
    ...lanes.map(lane => lane.times.at(-1)),
    ...faults.map(fault => fault.untilSeconds),
    ...events.filter(({ kind, at }) => kind === "step" || kind === "violation" && at < seconds).map(event => event.at),
  ].reduce((a, b) => Math.max(a, b), 0);
  return last > 0 && last < seconds / 2 ? last * 1.2 : Math.max(seconds, 1);
}

const margin = { top: 26, left: 134, right: 14 };
const tickSteps = [0.01, 0.1, 1, 5, 15, 60, 120, 300, 600, 900, 1800, 3600, 7200, 21600, 43200, 86400, 432000, 2592000, 8640000];

// Chart draws one run. Each sort of shape is one path, so a thousand lanes cost little.
class Chart {
  constructor(host, run, view) {
    Object.assign(this, { run, view, from: 0, to: openingSpan(run), time: null, lane: -1 });
    host.append(document.getElementById("chart").content.cloneNode(true));
    this.svg = host.querySelector("svg");
    this.readout = host.querySelector(".readout");
    this.extent = host.querySelector(".extent");
    this.readout.textContent = "Drag to zoom, click to find an event. Keys: ← → events, ↑ ↓ servers, + − 0 zoom.";

    const groups = host.querySelector("select");
    for (const { name } of run.groups) add(groups, "option", { value: name }, name);
    groups.hidden = run.groups.length < 2;
    groups.onchange = () => this.showGroup(groups.value);
    for (const button of host.querySelectorAll("button")) button.onclick = () => this.press(button.dataset.key);
    this.svg.onkeydown = event => {
      if (!event.ctrlKey && !event.metaKey && !event.altKey && this.press(event.key)) event.preventDefault();
    };
    this.followPointer();
    this.showGroup("");
    new ResizeObserver(() => this.svg.clientWidth !== this.width && this.draw()).observe(host);
  }

  showGroup(name) {
    const groups = this.run.groups.filter(group => !name || group.name === name);
    const [target, intended, readyCount] = ["target", "intended", "ready"].map(key => sum(groups.map(group => group[key])));
    const rank = new Map(groups.map((group, i) => [group.name, i]));
    this.counts = { readyCount, target, intended };
    this.lanes = this.run.lanes.filter(lane => rank.has(lane.group)).sort((a, b) => rank.get(a.group) - rank.get(b.group));
    this.lane = -1;
    this.draw();
  }

  x(time) {
    const share = clamp((time - this.from) / (this.to - this.from), 0, 1);
    return +(margin.left + share * (this.width - margin.left - margin.right)).toFixed(1);
  }

  timeAt(x) {
    return this.from + clamp((x - margin.left) / (this.width - margin.left - margin.right), 0, 1) * (this.to - this.from);
  }

  shows(from, to = from) { return to >= this.from && from <= this.to; }

  draw() {
    if (!(this.width = this.svg.clientWidth)) return;
    this.extent.textContent = `${clock(Math.floor(this.from))} to ${clock(Math.ceil(this.to))} of ${clock(this.run.seconds)}`;
    this.svg.replaceChildren();
    this.y = margin.top;
    this.drawCounts();
    this.drawPending();
    this.drawSteps();
    this.drawRequests();
    this.drawLanes();
    this.svg.setAttribute("height", this.y);
    this.drawAcross();
    this.cursor = add(this.svg, "path", { class: "cursor" });
    this.selection = add(this.svg, "rect", { class: "selection", y: margin.top, height: this.y - 6 - margin.top });
    this.point(this.time);
  }

  // panel takes the next strip of the chart, and returns its top.
  panel(heading, height) {
    const top = this.y;
    add(this.svg, "rect", { class: "panel", x: margin.left, y: top, width: Math.max(this.x(this.to) - margin.left, 0), height });
    add(this.svg, "text", { class: "heading", x: 0, y: top + 12 }, heading);
    this.y += height + 6;
    return top;
  }

  label(y, text) { add(this.svg, "text", { class: "label", x: margin.left - 6, y: y + 4 }, text); }

  // scale draws the axis of a panel of counts, and returns the height of a count.
  scale(heading, height, most, lines) {
    const top = this.panel(heading, height);
    const y = count => +(top + height - 3 - count / most * (height - 11)).toFixed(1);
    const power = 10 ** Math.floor(Math.log10(Math.max(most / lines, 1)));
    const step = lines === 1 ? most : [1, 2, 5, 10].map(n => n * power).find(size => most / size < lines + 1);
    for (let count = 0; count <= most; count += step) {
      add(this.svg, "path", { class: "grid", d: `M${margin.left} ${y(count)}H${this.x(this.to)}` });
      this.label(y(count), count);
    }
    return y;
  }

  stairs(curve, y) {
    const steps = curve.filter(([at]) => at > this.from && at <= this.to).map(([at, value]) => `H${this.x(at)}V${y(value)}`);
    return `M${margin.left} ${y(valueAt(curve, this.from))}${steps.join("")}H${this.x(this.to)}`;
  }

  drawCounts() {
    const y = this.scale("Nodes", 130, Math.max(...Object.values(this.counts).map(peak)), 5);
    for (const [name, curve] of Object.entries(this.counts)) add(this.svg, "path", { class: "line " + name, d: this.stairs(curve, y) });
  }

  drawPending() {
    const y = this.scale("Pending pods", 44, peak(this.run.pending), 1);
    add(this.svg, "path", { class: "area", d: `${this.stairs(this.run.pending, y)}V${y(0)}H${margin.left}Z` });
  }

  // drawSteps gives each fault a band, and each other step a tick, in as few rows as their captions allow.
  drawSteps() {
    const mostRows = 6, rowHeight = 18, letter = 6;
    const bands = this.run.faults.map(fault => ({ text: fault.step, from: fault.fromSeconds, to: fault.untilSeconds }));
    const banded = new Set(bands.map(band => band.text));
    const ticks = this.run.events
      .filter(({ kind, text }) => kind === "step" && !banded.has(text.replace(/^end of |, just (before|after) \S+$/, "")))
      .map(({ text, at }) => ({ text, from: at, to: at }));
    const steps = [...bands, ...ticks].filter(step => this.shows(step.from, step.to)).sort((a, b) => a.from - b.from);
    const ends = [];
    for (const step of steps) {
      const left = this.x(step.from), free = ends.findIndex(end => end <= left);
      step.row = free < 0 ? Math.min(ends.length, mostRows) : free;
      if (step.row === mostRows) continue;
      step.caption = shorten(step.text, Math.min(70, Math.floor((this.x(this.to) - left - 6) / letter)));
      ends[step.row] = Math.max(this.x(step.to), left + 12 + step.caption.length * letter);
    }
    const top = this.panel("Faults, steps", (Math.max(0, ...steps.map(step => step.row)) + 1) * rowHeight + 2);
    for (const step of steps) {
      const x = this.x(step.from), y = top + 2 + step.row * rowHeight;
      add(add(this.svg, "rect", { class: "band", x, y, width: Math.max(this.x(step.to) - x, 2), height: rowHeight - 3 }), "title", {}, step.text);
      if (step.caption) add(this.svg, "text", { class: "caption", x: x + 6, y: y + 11 }, step.caption);
    }
  }

  drawRequests() {
    const top = this.panel("Requests", 42);
    [["reads", "read"], ["writes", "write"], ["failures", "failed"]].forEach(([name, label], row) => {
      const places = new Set(this.run[name].filter(at => this.shows(at)).map(at => this.x(at)));
      add(this.svg, "path", { class: "marks " + name, d: [...places].map(x => `M${x} ${top + 2 + row * 13}v11`).join("") });
      this.label(top + 7 + row * 13, label);
    });
  }

  drawLanes() {
    const pitch = this.pitch = Math.min(16, 480 / Math.max(this.lanes.length, 1));
    const top = this.lanesTop = this.panel(pitch < 11 ? this.lanes.length + " servers" : "", Math.max(pitch * this.lanes.length, 16));
    const thickness = pitch > 4 ? pitch * 0.75 : pitch, labelEvery = Math.ceil(11 / pitch) * (pitch < 11 ? 2 : 1);
    const shapes = { ready: "", booting: "", marked: "", unready: "", deleting: "" };
    this.lanes.forEach((lane, row) => {
      const y = top + row * pitch + (pitch - thickness) / 2;
      if (row % labelEvery === 0 && (row || labelEvery === 1)) this.label(y + thickness / 2, lane.name.length > 18 ? "…" + lane.name.slice(-17) : lane.name);
      lane.phases.forEach((phase, i) => {
        const from = lane.times[i], to = lane.times[i + 1] ?? this.run.seconds;
        if (!(phase in shapes) || from === to || !this.shows(from, to)) return;
        shapes[phase] += `M${this.x(from)} ${y.toFixed(2)}H${Math.max(this.x(to), this.x(from) + 1.5)}v${thickness.toFixed(2)}H${this.x(from)}Z`;
      });
    });
    for (const [phase, d] of Object.entries(shapes)) add(this.svg, "path", { class: "phase " + phase, d });
  }

  // drawAcross adds what spans every panel: the times, the faults' shade and the violations.
  drawAcross() {
    const top = margin.top, bottom = this.y - 6;
    const step = tickSteps.find(size => (this.to - this.from) / size <= this.width / 110) ?? this.to;
    for (let i = Math.ceil(this.from / step); i * step <= this.to; i++) {
      add(this.svg, "text", { class: "time", x: Math.min(this.x(i * step), this.width - 20), y: 11 }, clock(i * step));
      add(this.svg, "path", { class: "grid", d: `M${this.x(i * step)} 15V${top}` });
    }
    const shades = this.run.faults.map(fault => `M${this.x(fault.fromSeconds)} ${top}H${this.x(fault.untilSeconds)}V${bottom}H${this.x(fault.fromSeconds)}Z`);
    add(this.svg, "path", { class: "shade", d: shades.join("") });
    for (const { at, text } of this.run.events.filter(event => event.kind === "violation" && this.shows(event.at))) {
      add(add(this.svg, "path", { class: "breach", d: `M${this.x(at)} ${top}l-4 -8h8Z` }), "title", {}, text);
      add(this.svg, "path", { class: "plumb", d: `M${this.x(at)} ${top}V${bottom}` });
    }
  }

  // point moves the cursor, and reads out what is under it.
  point(time, text = "") {
    if (time === null) return;
    this.time = time;
    const lane = this.lanes[this.lane], { target, intended, readyCount } = this.counts;
    let shape = this.shows(time) ? `M${this.x(time)} 16V${this.y - 6}` : "";
    let words = `${clock(text ? time : Math.floor(time))}: target ${valueAt(target, time)}, intended ${valueAt(intended, time)}, ` +
      `ready ${valueAt(readyCount, time)}, pending ${valueAt(this.run.pending, time)}`;
    if (lane) {
      shape += `M${margin.left} ${this.lanesTop + this.lane * this.pitch}H${this.x(this.to)}v${this.pitch}H${margin.left}Z`;
      words += `; ${lane.name} is ${lane.phases[lane.times.findLastIndex(at => at <= time)] ?? "not launched yet"}`;
    }
    this.cursor?.setAttribute("d", shape);
    this.readout.textContent = text ? `${words}. ${text}` : words;
  }

  zoom(from, span) {
    const whole = Math.max(this.run.seconds, 1);
    span = clamp(span, 0.05, whole);
    this.from = clamp(from, 0, whole - span);
    this.to = this.from + span;
    this.draw();
  }

  reveal({ at, text }) {
    if (!this.shows(at)) this.zoom(at - (this.to - this.from) / 2, this.to - this.from);
    this.point(at, text);
  }

  press(key) {
    const span = this.to - this.from, centre = this.time ?? this.from + span / 2;
    switch (key) {
      case "+": case "=": this.zoom(centre - span / 4, span / 2); break;
      case "-": this.zoom(centre - span, span * 2); break;
      case "0": this.zoom(0, Infinity); break;
      case "ArrowLeft": this.view.step(-1); break;
      case "ArrowRight": this.view.step(1); break;
      case "ArrowUp": case "ArrowDown":
        this.lane = clamp(this.lane + (key === "ArrowUp" ? -1 : 1), -1, this.lanes.length - 1);
        this.point(this.time ?? this.from);
        break;
      default: return false;
    }
    return true;
  }

  followPointer() {
    let pressed = null;
    const place = event => {
      const box = this.svg.getBoundingClientRect();
      return { x: event.clientX - box.left, y: event.clientY - box.top };
    };
    this.svg.onpointerdown = event => {
      if (event.button) return;
      pressed = place(event).x;
      this.svg.setPointerCapture(event.pointerId);
    };
    this.svg.onpointermove = event => {
      const { x, y } = place(event);
      this.lane = clamp(Math.floor((y - this.lanesTop) / this.pitch), -1, this.lanes.length);
      this.point(this.timeAt(x));
      if (pressed === null) return;
      this.selection.setAttribute("x", Math.min(pressed, x));
      this.selection.setAttribute("width", Math.abs(x - pressed));
    };
    this.svg.onpointercancel = () => {
      pressed = null;
      this.selection.removeAttribute("width");
    };
    this.svg.onpointerup = event => {
      if (pressed === null) return;
      const { x } = place(event), from = this.timeAt(Math.min(pressed, x)), to = this.timeAt(Math.max(pressed, x));
      if (Math.abs(x - pressed) > 5 && to > from) this.zoom(from, to - from);
      else this.view.pickNear(from);
      this.svg.onpointercancel();
    };
  }
}

const pageLength = 200;

// View ties a run's chart and violations to its list of events, of which one is picked.
class View {
  constructor(section, data) {
    const run = JSON.parse(data.textContent), list = section.querySelector(".events");
    list.append(document.getElementById("list").content.cloneNode(true));
    list.querySelector(".notes").textContent = run.notes.join(" ");
    Object.assign(this, {
      list, events: run.events, picked: null, search: list.querySelector("[type=search]"),
      kinds: new Map([...list.querySelectorAll("[type=checkbox]")].map(box => [box.value, box])),
    });
    list.oninput = () => this.filter();
    for (const button of list.querySelectorAll("button")) button.onclick = () => this.turnTo(this.first + button.dataset.page * pageLength);
    this.chart = new Chart(data.parentElement, run, this);
    this.filter();

    const violations = this.events.filter(event => event.kind === "violation");
    const items = section.querySelectorAll(".violations > li");
    if (violations.length === items.length) items.forEach((item, i) => this.link(item, violations[i]));
  }

  link(item, violation) {
    const before = this.events.filter(event => event.order < violation.order);
    const cause = violation.request && this.events.find(event => isRequest(event) && event.request === violation.request);
    const write = cause || before.findLast(event => event.kind === "write");
    const log = nearest(this.events.filter(event => event.kind === "log"), (cause || violation).at);
    const links = add(item, "span", { class: "cause" });
    const offer = (label, event) => add(links, "button", {}, label).onclick = () => this.jumpTo(event);
    offer("Show", violation);
    if (write) offer(`${cause ? "Set off by" : "Last write before it"}, at ${clock(Math.floor(write.at))}: ${shorten(write.text, 110)}`, write);
    if (log) offer("Its log then", log);
  }

  filter() {
    const words = this.search.value.toLowerCase();
    this.shown = this.events.filter(event => this.kinds.get(event.kind)?.checked !== false && event.text.toLowerCase().includes(words));
    this.turnTo(this.shown.indexOf(this.picked) - pageLength / 2);
  }

  turnTo(first) {
    const last = Math.max(this.shown.length - pageLength, 0), body = this.list.querySelector("tbody");
    this.first = clamp(first, 0, last);
    body.replaceChildren();
    const page = this.shown.slice(this.first, this.first + pageLength);
    const highlight = () => page.forEach((event, i) => {
      const row = body.children[i];
      row.classList.toggle("related", Boolean(event.request) && event.request === this.picked?.request);
      if (event === this.picked) row.setAttribute("aria-current", "true");
      else row.removeAttribute("aria-current");
    });
    for (const event of page) {
      const row = add(body, "tr", { class: event.kind, tabindex: -1 });
      for (const text of [clock(event.at), event.kind, event.actor ?? "", event.text]) add(row, "td", {}, text);
      row.onclick = () => {
        this.picked = event;
        highlight();
        this.chart.reveal(event);
      };
    }
    highlight();
    const [earlier, later] = this.list.querySelectorAll("button");
    earlier.hidden = later.hidden = last === 0;
    this.list.querySelector(".range").textContent = this.shown.length ? `${this.first + 1} to ${this.first + body.children.length} of ${this.shown.length}` : "none";
    const scroll = this.list.querySelector(".scroll"), current = body.querySelector("[aria-current]");
    scroll.scrollTop = current ? current.offsetTop - scroll.clientHeight / 2 : 0;
  }

  pick(event) {
    if (!event) return;
    this.picked = event;
    this.turnTo(this.shown.indexOf(event) - pageLength / 2);
    this.chart.reveal(event);
  }

  step(direction) { this.pick(this.shown[this.shown.indexOf(this.picked) + direction]); }

  pickNear(time) { this.pick(nearest(this.shown, time)); }

  jumpTo(event) {
    this.search.value = "";
    if (this.kinds.has(event.kind)) this.kinds.get(event.kind).checked = true;
    this.filter();
    this.pick(event);
    this.list.querySelector("[aria-current]").focus();
  }
}

const sections = [...document.querySelectorAll(".run")];
for (const section of sections) {
  const data = section.querySelector(".timeline > script");
  let view = null;
  section.ontoggle = () => { if (section.open && data) view ??= new View(section, data); };
  section.ontoggle();
}

document.getElementById("find").oninput = ({ target }) => {
  const words = target.value.toLowerCase().split(/\s+/);
  for (const section of sections) {
    const text = section.firstElementChild.textContent.toLowerCase();
    section.hidden = !words.every(word => text.includes(word));
  }
};
document.getElementById("theme").onchange = ({ target }) => { document.documentElement.dataset.theme = target.value; };
(window.onhashchange = () => document.querySelector(".run:target")?.setAttribute("open", ""))();
