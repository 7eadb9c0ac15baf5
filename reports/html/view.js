
// A log line further than this many seconds from an event says nothing about it.
const logIsNear = 60;

// View ties a run's chart and violations to its list of events, and to its address.
class View {
  constructor(section, data, onMove) {
    const run = withDefaults(JSON.parse(data.textContent));
    this.onMove = onMove;
    // subject is the violation that is picked, or whose cause or log is.
    this.subject = null;
    this.chart = new Chart(data.parentElement, run, () => {
      this.list?.follow(this.chart.from, this.chart.to);
      onMove();
    });
    this.opening = this.window();
    this.list = new EventList(section.querySelector(".events"), run, event => {
      this.subject = event;
      this.chart.reveal(event);
      onMove();
    });
    steer(data.parentElement, this.chart, this.list);
    // violations holds the event of each listed violation, by its address.
    this.violations = new Map();
    const unclaimed = run.events.filter(event => event.kind === "violation");
    for (const item of section.querySelectorAll(".violations > li")) {
      const { address, invariant, at } = item.dataset;
      const i = unclaimed.findIndex(event => Math.abs(event.at - at) < 0.002 && event.text.startsWith(invariant + ":"));
      if (i < 0) continue;
      this.violations.set(address, ...unclaimed.splice(i, 1));
      this.offerCauses(item.querySelector(".cause"), this.violations.get(address));
    }
  }

  offerCauses(host, violation) {
    const { events } = this.list;
    const cause = violation.request && events.find(event => isRequest(event) && event.request === violation.request);
    const write = cause || events.findLast(event => event.order < violation.order && event.kind === "write" && event.filter === "write");
    const { at, order } = cause || violation, log = nearest(events.filter(event => event.kind === "log"), at, order);
    const offer = (label, event) => add(host, "button", {}, label).onclick = () => {
      this.list.show(event);
      this.subject = violation;
      this.onMove();
      this.list.host.querySelector("[aria-current]").focus();
    };
    offer("Show", violation);
    if (write) offer(`${cause ? "Set off by" : "Last write before it"}, at ${clock(Math.floor(write.at))}: ${shorten(write.text, 110)}`, write);
    if (!log) return;
    const away = Math.abs(log.at - at);
    offer(away <= logIsNear ? "Its log then" : `The nearest log line, ${clock(Math.round(away))} ${log.at < at ? "earlier" : "later"}`, log);
  }

  window() { return `${clock(this.chart.from)}-${clock(this.chart.to)}`; }

  // address returns what differs from how the run opens.
  address() {
    return {
      violation: [...this.violations].find(([, event]) => event === this.subject)?.[0],
      group: this.chart.menus.group.value,
      workload: this.chart.menus.workload.value,
      window: this.window() !== this.opening && this.window(),
    };
  }

  goTo(address) {
    for (const [key, menu] of Object.entries(this.chart.menus)) {
      menu.value = address.get(key) ?? "";
      if (menu.selectedIndex < 0) menu.value = "";
    }
    this.chart.choose();
    this.showWindow(this.opening);
    const violation = this.violations.get(address.get("violation"));
    this.list.picked = this.subject = null;
    if (violation) this.list.show(violation);
    else this.list.filter();
    this.showWindow(address.get("window") ?? "");
  }

  showWindow(text) {
    const [from, to] = text.split("-").map(unclock);
    if (to > from) this.chart.zoom(from, to - from);
  }
}

// withDefaults fills in what the timelines that an earlier release saved with a shard lack.
function withDefaults(run) {
  run.workloads ??= [];
  run.harm ??= [];
  run.violations ??= run.events.filter(isViolation).map(event => event.at);
  for (const event of run.events) event.filter ??= event.kind;
  return run;
}
