
// steer lets the chart's buttons, keys and pointer move it, and pick from the list of events.
function steer(host, chart, list) {
  for (const button of host.querySelectorAll("button")) button.onclick = () => press(chart, list, button.dataset.key);
  chart.svg.onkeydown = event => {
    const key = event.shiftKey && { ArrowLeft: "PageUp", ArrowRight: "PageDown" }[event.key] || event.key;
    if (!event.ctrlKey && !event.metaKey && !event.altKey && press(chart, list, key)) event.preventDefault();
  };
  followPointer(chart, list);
}

// press reports whether the key does anything.
function press(chart, list, key) {
  const { from, to } = chart, span = to - from;
  const middle = list.picked && chart.shows(list.picked.at) ? list.picked.at : from + span / 2;
  switch (key) {
    case "+": case "=": chart.zoom(middle - span / 4, span / 2); break;
    case "-": chart.zoom(middle - span, span * 2); break;
    case "0": chart.zoom(0, Infinity); break;
    case "PageUp": chart.zoom(from - span / 2, span); break;
    case "PageDown": chart.zoom(from + span / 2, span); break;
    case "Home": chart.zoom(0, span); break;
    case "End": chart.zoom(Infinity, span); break;
    case "ArrowLeft": list.step(-1, from, to); break;
    case "ArrowRight": list.step(1, from, to); break;
    case "ArrowUp": case "ArrowDown":
      chart.lane = clamp(chart.lane + (key === "ArrowUp" ? -1 : 1), -1, chart.lanes.length - 1);
      chart.point(chart.time ?? from);
      break;
    default: return false;
  }
  return true;
}

// pickAt picks the event of the marker under a click, or else the nearest that the list shows.
function pickAt(chart, list, x, y) {
  const time = chart.timeAt(x), filter = requestRows[Math.floor((y - chart.requestsTop - 1) / 13)]?.[1];
  const marked = y <= margin.top ? isViolation : event => filter && event.filter === filter && event.kind !== "gap";
  const event = nearest(list.events.filter(marked), time);
  if (event && Math.abs(chart.x(event.at) - x) <= 6 && chart.shows(event.at)) return list.show(event);
  // The marker's own row may be among those that are left out.
  const gap = filter && list.events.findLast(row => row.filter === filter && row.at <= time);
  if (gap?.kind === "gap") list.show(gap);
  else list.pick(nearest(list.shown, time));
}

function followPointer(chart, list) {
  const { svg } = chart;
  let pressed = null;
  const place = event => {
    const box = svg.getBoundingClientRect();
    return { x: event.clientX - box.left, y: event.clientY - box.top };
  };
  svg.onpointerdown = event => {
    if (event.button) return;
    pressed = place(event).x;
    svg.setPointerCapture(event.pointerId);
  };
  svg.onpointermove = event => {
    const { x, y } = place(event);
    chart.lane = clamp(Math.floor((y - chart.lanesTop) / chart.pitch), -1, chart.lanes.length);
    chart.point(chart.timeAt(x));
    if (pressed === null) return;
    chart.selection.setAttribute("x", Math.min(pressed, x));
    chart.selection.setAttribute("width", Math.abs(x - pressed));
  };
  svg.onpointercancel = () => {
    pressed = null;
    chart.selection.removeAttribute("width");
  };
  svg.onpointerup = event => {
    if (pressed === null) return;
    const { x, y } = place(event), from = chart.timeAt(Math.min(pressed, x)), to = chart.timeAt(Math.max(pressed, x));
    if (Math.abs(x - pressed) > 5 && to > from) chart.zoom(from, to - from);
    else pickAt(chart, list, x, y);
    svg.onpointercancel();
  };
}
