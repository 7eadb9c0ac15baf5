
const pageLength = 200, foldedLength = 600;
const cellsOf = event => [clock(event.at), event.filter === "failed" && isRequest(event) ? "failed " + event.kind : event.kind, event.actor ?? "", event.text];

function addCell(row, text) {
  const cell = add(row, "td", {}, shorten(text, foldedLength));
  if (text.length <= foldedLength) return;
  add(cell, "button", { class: "unfold" }, "Show all").onclick = () => {
    cell.textContent = text;
    row.focus();
  };
}

// EventList shows a page of a run's events, of which one is picked.
class EventList {
  constructor(host, run, onPick) {
    host.append(fromTemplate("list"));
    host.querySelector(".notes").textContent = run.notes.join(" ");
    Object.assign(this, {
      host, onPick, events: run.events, picked: null, from: 0, to: Infinity, search: host.querySelector("[type=search]"),
      filters: new Map([...host.querySelectorAll("[type=checkbox]")].map(box => [box.value, box])),
    });
    host.oninput = () => this.filter();
    for (const button of host.querySelectorAll("[data-page]")) button.onclick = () => this.turnTo(this.first + button.dataset.page * pageLength);
    this.filter();
  }

  filter() {
    const query = this.search.value.trim(), matches = matcher(query);
    const wordsOf = event => cellsOf(event).join(" ") + (isViolation(event) ? " violation" : "");
    const found = query ? this.events.filter(event => event.kind !== "gap" && matches(wordsOf(event))) : this.events;
    this.shown = found.filter(event => this.filters.get(event.filter)?.checked !== false);
    const hidden = found.length - this.shown.length;
    this.host.querySelector(".matches").textContent = [
      !this.shown.length && "No event matches.",
      query && hidden > 0 && `${hidden} more in the kinds that are not ticked.`,
      query && this.events.some(event => event.kind === "gap") && "The events that are left out are not searched.",
    ].filter(Boolean).join(" ");
    this.turnTo(this.shown.indexOf(this.picked) - pageLength / 2);
  }

  // follow shows what is in the chart's window, unless the picked event is.
  follow(from, to) {
    if (from === this.from && to === this.to) return;
    Object.assign(this, { from, to });
    if (this.page.includes(this.picked) && this.inWindow(this.picked)) return this.highlight();
    const top = this.shown.find(event => event.at >= from) ?? this.shown.at(-1);
    this.turnTo(this.shown.indexOf(top), top);
  }

  inWindow({ at }) { return at >= this.from && at <= this.to; }

  // turnTo scrolls to top, if that is given, and otherwise to the picked event.
  turnTo(first, top) {
    const last = Math.max(this.shown.length - pageLength, 0), body = this.host.querySelector("tbody");
    this.first = clamp(first, 0, last);
    this.page = this.shown.slice(this.first, this.first + pageLength);
    body.replaceChildren();
    for (const event of this.page) {
      const row = add(body, "tr", { class: event.kind, tabindex: -1 });
      row.classList.toggle("failed", event.filter === "failed");
      for (const text of cellsOf(event)) addCell(row, text);
      row.onclick = () => this.mark(event);
    }
    this.highlight();
    const [earlier, later] = this.host.querySelectorAll("[data-page]");
    earlier.hidden = later.hidden = last === 0;
    this.host.querySelector(".range").textContent = this.page.length ? `${this.first + 1} to ${this.first + this.page.length} of ${this.shown.length}` : "";
    const scroll = this.host.querySelector(".scroll"), current = body.querySelector("[aria-current]");
    if (top) scroll.scrollTop = body.children[this.page.indexOf(top)].offsetTop - body.offsetTop;
    else scroll.scrollTop = current ? current.offsetTop - scroll.clientHeight / 2 : 0;
  }

  highlight() {
    this.host.querySelectorAll("tbody tr").forEach((row, i) => {
      const event = this.page[i];
      row.classList.toggle("related", Boolean(event.request) && event.request === this.picked?.request);
      row.classList.toggle("outside", !this.inWindow(event));
      if (event === this.picked) row.setAttribute("aria-current", "true");
      else row.removeAttribute("aria-current");
    });
  }

  // mark picks an event of this page, and leaves the list where it is.
  mark(event) {
    this.picked = event;
    this.highlight();
    this.onPick(event);
  }

  pick(event) {
    if (!event) return;
    this.mark(event);
    this.turnTo(this.shown.indexOf(event) - pageLength / 2);
  }

  // show picks an event that the search or the ticks may hide.
  show(event) {
    this.search.value = "";
    if (this.filters.has(event.filter)) this.filters.get(event.filter).checked = true;
    this.filter();
    this.pick(event);
  }

  // step goes to the next event. If the picked one is not between from and to, it starts there.
  step(direction, from, to) {
    const place = this.shown.indexOf(this.picked);
    if (place >= 0 && this.picked.at >= from && this.picked.at <= to) this.pick(this.shown[place + direction]);
    else this.pick(direction > 0 ? this.shown.find(event => event.at >= from) : this.shown.findLast(event => event.at <= to));
  }
}
