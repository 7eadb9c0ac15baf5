
const valueAt = (curve, time) => curve.findLast(([at]) => at <= time)?.[1] ?? 0;
const peak = curve => curve.reduce((most, [, value]) => Math.max(most, value), 1);

function sum(curves) {
  const changes = curves.flatMap(curve => curve.map(([at, value], i) => [at, value - (i ? curve[i - 1][1] : 0)]));
  const total = new Map();
  let value = 0;
  for (const [at, change] of changes.sort((a, b) => a[0] - b[0])) total.set(at, value += change);
  return [...total];
}

// openingSpan leaves out a long calm at the end of a run, which would squeeze all else into a corner.
function openingSpan({ seconds, groups, workloads, pending, lanes, faults, harm, violations, events }) {
  const last = [
    ...[pending, ...workloads.map(workload => workload.ready), ...groups.flatMap(group => [group.target, group.ready])].map(curve => curve.at(-1)?.[0] ?? 0),
    ...lanes.map(lane => lane.times.at(-1)),
    ...faults.map(fault => fault.untilSeconds),
    ...harm.map(({ atSeconds, seconds }) => atSeconds + seconds),
    ...violations.filter(at => at < seconds),
    ...events.filter(event => event.kind === "step").map(event => event.at),
  ].reduce((a, b) => Math.max(a, b), 0);
  return last > 0 && last < seconds / 2 ? last * 1.2 : Math.max(seconds, 1);
}

const margin = { top: 26, right: 14 };
const requestRows = [["reads", "read"], ["writes", "write"], ["failures", "failed"]];
const tickSteps = [0.01, 0.1, 1, 5, 15, 60, 120, 300, 600, 900, 1800, 3600, 7200, 21600, 43200, 86400, 432000, 2592000, 8640000];

// Chart draws one run. Each sort of shape is one path, so a thousand lanes cost little.
class Chart {
  constructor(host, run, onMove) {
    Object.assign(this, { run, onMove, from: 0, to: openingSpan(run), time: null, lane: -1 });
    host.append(fromTemplate("chart"));
    this.svg = host.querySelector("svg");
    this.readout = host.querySelector(".readout");
    this.extent = host.querySelector(".extent");
    this.readout.textContent = "Drag to zoom, click to find an event. Keys: ← → events, ↑ ↓ servers, Page Up and Page Down pan, + − 0 zoom.";
    this.menus = { group: host.querySelector(".groups"), workload: host.querySelector(".workloads") };
    for (const [key, menu] of Object.entries(this.menus)) {
      for (const { name } of run[key + "s"]) add(menu, "option", { value: name }, name);
      menu.hidden = menu.length < 3;
      menu.onchange = () => {
        this.choose();
        onMove();
      };
    }
    this.choose();
    new ResizeObserver(() => this.svg.clientWidth !== this.width && this.draw()).observe(host);
  }

  // choose takes up the group and the workload that the menus name.
  choose() {
    const chosen = key => this.run[key + "s"].filter(({ name }) => !this.menus[key].value || name === this.menus[key].value);
    const total = (items, key) => sum(items.map(item => item[key]));
    const groups = chosen("group"), rank = new Map(groups.map((group, i) => [group.name, i]));
    this.counts = { readyCount: total(groups, "ready"), target: total(groups, "target"), intended: total(groups, "intended") };
    this.pods = { readyPods: total(chosen("workload"), "ready"), wanted: total(chosen("workload"), "wanted") };
    this.lanes = this.run.lanes.filter(lane => rank.has(lane.group)).sort((a, b) => rank.get(a.group) - rank.get(b.group));
    this.lane = -1;
    this.draw();
  }

  x(time) {
    const share = clamp((time - this.from) / (this.to - this.from), 0, 1);
    return +(this.left + share * (this.width - this.left - margin.right)).toFixed(1);
  }

  timeAt(x) {
    return this.from + clamp((x - this.left) / (this.width - this.left - margin.right), 0, 1) * (this.to - this.from);
  }

  shows(from, to = from) { return to >= this.from && from <= this.to; }

  draw() {
    if (!(this.width = this.svg.clientWidth)) return;
    this.extent.textContent = `${clock(Math.floor(this.from))} to ${clock(Math.ceil(this.to))} of ${clock(this.run.seconds)}`;
    this.svg.replaceChildren();
    this.narrow = this.width < 560;
    this.left = this.narrow ? 62 : 134;
    this.y = margin.top;
    this.drawLines("Nodes", this.counts, 130, 5);
    if (this.run.workloads.length) this.drawLines("Ready pods", this.pods, 64, 1);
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

  // panel takes the next strip of the chart, and returns its top. On a narrow page its heading stands above it.
  panel(heading, height) {
    const above = this.narrow && heading, top = this.y + (above ? 16 : 0);
    add(this.svg, "rect", { class: "panel", x: this.left, y: top, width: Math.max(this.x(this.to) - this.left, 0), height });
    add(this.svg, "text", { class: "heading", x: 0, y: this.y + 12 }, heading);
    this.y = top + height + 6;
    return top;
  }

  label(y, text) { add(this.svg, "text", { class: "label", x: this.left - 6, y: y + 4 }, text); }

  // scale draws the axis of a panel of counts, and returns the height of a count.
  scale(heading, height, most, lines) {
    const top = this.panel(heading, height);
    const y = count => +(top + height - 3 - count / most * (height - 11)).toFixed(1);
    const power = 10 ** Math.floor(Math.log10(Math.max(most / lines, 1)));
    const step = lines === 1 ? most : [1, 2, 5, 10].map(n => n * power).find(size => most / size < lines + 1);
    for (let count = 0; count <= most; count += step) {
      add(this.svg, "path", { class: "grid", d: `M${this.left} ${y(count)}H${this.x(this.to)}` });
      this.label(y(count), count);
    }
    return y;
  }

  stairs(curve, y) {
    const steps = curve.filter(([at]) => at > this.from && at <= this.to).map(([at, value]) => `H${this.x(at)}V${y(value)}`);
    return `M${this.left} ${y(valueAt(curve, this.from))}${steps.join("")}H${this.x(this.to)}`;
  }

  drawLines(heading, curves, height, gridLines) {
    const y = this.scale(heading, height, Math.max(...Object.values(curves).map(peak)), gridLines);
    for (const [name, curve] of Object.entries(curves)) add(this.svg, "path", { class: "line " + name, d: this.stairs(curve, y) });
  }

  drawPending() {
    const y = this.scale("Pending pods", 44, peak(this.run.pending), 1);
    add(this.svg, "path", { class: "area", d: `${this.stairs(this.run.pending, y)}V${y(0)}H${this.left}Z` });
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
    const top = this.requestsTop = this.panel("Requests", 42);
    requestRows.forEach(([name, label], row) => {
      const places = new Set(this.run[name].filter(at => this.shows(at)).map(at => this.x(at)));
      add(this.svg, "path", { class: "marks " + name, d: [...places].map(x => `M${x} ${top + 2 + row * 13}v11`).join("") });
      this.label(top + 7 + row * 13, label);
    });
  }

  drawLanes() {
    const pitch = this.pitch = Math.min(16, 480 / Math.max(this.lanes.length, 1));
    const top = this.lanesTop = this.panel(pitch < 11 ? this.lanes.length + " servers" : "", Math.max(pitch * this.lanes.length, 16));
    const thickness = pitch > 4 ? pitch * 0.75 : pitch, labelEvery = Math.ceil(11 / pitch) * (pitch < 11 ? 2 : 1);
    const letters = this.narrow ? 9 : 18;
    const shapes = { ready: "", booting: "", marked: "", unready: "", deleting: "" };
    this.lanes.forEach((lane, row) => {
      const y = top + row * pitch + (pitch - thickness) / 2;
      if (row % labelEvery === 0 && (row || labelEvery === 1)) this.label(y + thickness / 2, lane.name.length > letters ? "…" + lane.name.slice(1 - letters) : lane.name);
      lane.phases.forEach((phase, i) => {
        const from = lane.times[i], to = lane.times[i + 1] ?? this.run.seconds;
        if (!(phase in shapes) || from === to || !this.shows(from, to)) return;
        shapes[phase] += `M${this.x(from)} ${y.toFixed(2)}H${Math.max(this.x(to), this.x(from) + 1.5)}v${thickness.toFixed(2)}H${this.x(from)}Z`;
      });
    });
    for (const [phase, d] of Object.entries(shapes)) add(this.svg, "path", { class: "phase " + phase, d });
  }

  // drawAcross adds what spans every panel: the times, the shade of faults and of harm, and the violations.
  drawAcross() {
    const top = margin.top, bottom = this.y - 6;
    const step = tickSteps.find(size => (this.to - this.from) / size <= (this.width - this.left) / 80) ?? this.to;
    for (let i = Math.ceil(this.from / step); i * step <= this.to; i++) {
      add(this.svg, "text", { class: "time", x: Math.min(this.x(i * step), this.width - 20), y: 11 }, clock(i * step));
      add(this.svg, "path", { class: "grid", d: `M${this.x(i * step)} 15V${top}` });
    }
    const shades = this.run.faults.map(fault => `M${this.x(fault.fromSeconds)} ${top}H${this.x(fault.untilSeconds)}V${bottom}H${this.x(fault.fromSeconds)}Z`);
    add(this.svg, "path", { class: "shade", d: shades.join("") });
    const hurt = this.run.harm.filter(harm => this.shows(harm.atSeconds, harm.atSeconds + harm.seconds)).map(({ atSeconds, seconds }) =>
      `M${this.x(atSeconds)} ${top}H${Math.max(this.x(atSeconds + seconds), this.x(atSeconds) + 2)}V${bottom}H${this.x(atSeconds)}Z`);
    add(this.svg, "path", { class: "hurt", d: hurt.join("") });
    const places = [...new Set(this.run.violations.filter(at => this.shows(at)).map(at => this.x(at)))];
    add(this.svg, "path", { class: "breach", d: places.map(x => `M${x} ${top}l-4 -8h8Z`).join("") });
    // A line under each of many violations would hide the chart.
    const apart = places.filter((x, i) => !i || x - places[i - 1] > 12);
    add(this.svg, "path", { class: "plumb", d: apart.map(x => `M${x} ${top}V${bottom}`).join("") });
  }

  // point moves the cursor, and reads out what is under it.
  point(time, text = "") {
    if (time === null) return;
    this.time = time;
    const lane = this.lanes[this.lane], { target, intended, readyCount } = this.counts;
    let shape = this.shows(time) ? `M${this.x(time)} 16V${this.y - 6}` : "";
    let words = `${clock(text ? time : Math.floor(time))}: target ${valueAt(target, time)}, intended ${valueAt(intended, time)}, ` +
      `ready ${valueAt(readyCount, time)}, pending ${valueAt(this.run.pending, time)}`;
    if (this.run.workloads.length) words += `, ready pods ${valueAt(this.pods.readyPods, time)} of ${valueAt(this.pods.wanted, time)}`;
    if (lane) {
      shape += `M${this.left} ${this.lanesTop + this.lane * this.pitch}H${this.x(this.to)}v${this.pitch}H${this.left}Z`;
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
    this.onMove();
  }

  reveal({ at, text }) {
    if (!this.shows(at)) this.zoom(at - (this.to - this.from) / 2, this.to - this.from);
    this.point(at, text);
  }
}
