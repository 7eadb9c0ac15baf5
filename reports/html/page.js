
const sections = [...document.querySelectorAll(".run")];
const views = new Map();
const [find, theme, notice] = ["find", "theme", "notice"].map(id => document.getElementById(id));
// addressed is the run that the address bar names. While following is set, the page moves to suit the address.
let addressed = null, following = false;

function tell(text) {
  notice.textContent = text;
  notice.hidden = !text;
}

// viewOf draws a run when it is first needed. A run without a timeline has no view.
function viewOf(section) {
  const data = section.querySelector(".timeline > script");
  if (data && !views.has(section)) views.set(section, new View(section, data, () => writeAddress(section)));
  return views.get(section);
}

function writeAddress(section) {
  if (following) return;
  addressed = section;
  const parts = section ? { run: section.dataset.address, ...views.get(section)?.address() } : {};
  history.replaceState(null, "", "#" + new URLSearchParams(Object.entries(parts).filter(([, value]) => value)));
}

function followAddress() {
  const address = new URLSearchParams(location.hash.slice(1)), name = address.get("run");
  const section = sections.find(({ id, dataset }) => name === null ? address.has(id) : dataset.address === name);
  if (!section) {
    if (name !== null || /^#run-/.test(location.hash)) tell(`This report has no run called ${name ?? location.hash.slice(1)}.`);
    return;
  }
  following = true;
  addressed = section;
  if (section.hidden) find.value = "";
  applyControls();
  for (const other of sections) other.open = other === section;
  viewOf(section)?.goTo(address);
  const items = [...section.querySelectorAll(".violations > li")];
  for (const item of items) item.classList.toggle("linked", item.dataset.address === address.get("violation"));
  const linked = section.querySelector(".linked");
  if (linked) linked.parentElement.scrollTop = linked.offsetTop;
  const gone = address.has("violation") && !linked;
  if (gone) tell(`The run ${section.dataset.address} has no violation called ${address.get("violation")} in this report.`);
  (gone ? notice : section).scrollIntoView();
  linked?.scrollIntoView({ block: "nearest" });
  following = false;
}

const statuses = ["passed", "hurt", "failed", "known", "caught", "skipped", "error"];

// isFound takes a status for that status, though a name or a reason may have the same word.
function isFound(section, query) {
  const parts = [...section.firstElementChild.querySelectorAll(":scope > :not(.link)")];
  const text = [...parts.map(part => part.textContent), section.dataset.violated].join(" ").toLowerCase();
  return query.toLowerCase().split(/\s+/).every(word =>
    statuses.includes(word) ? section.querySelector(".status").textContent === word : text.includes(word.replace(/^builtin:/, "")));
}

// remembered runs an action on the browser's storage, which it may keep from the page.
function remembered(action) {
  try {
    return action(localStorage);
  } catch {
    return null;
  }
}

function applyControls() {
  document.documentElement.dataset.theme = theme.value;
  for (const section of sections) section.hidden = !isFound(section, find.value);
  tell(sections.length && sections.every(section => section.hidden) ? `No run matches "${find.value}".` : "");
}

// copy selects the text where the browser keeps its clipboard from the page.
async function copy(button, source) {
  try {
    await navigator.clipboard.writeText(source.textContent);
    button.textContent = "Copied";
  } catch {
    getSelection().selectAllChildren(source);
    button.textContent = "Selected: now copy it";
  }
  button.onblur = () => { button.textContent = "Copy"; };
}

for (const section of sections) {
  section.ontoggle = () => section.open && viewOf(section);
  // A click comes before the toggle, and only from the reader.
  section.firstElementChild.onclick = ({ target }) => {
    if (target.closest("a")) return;
    if (!section.open) writeAddress(section);
    else if (addressed === section) writeAddress(null);
  };
  const button = section.querySelector(".copy");
  if (button) button.onclick = () => copy(button, section.querySelector(".replay"));
}
find.oninput = applyControls;
theme.onchange = () => {
  remembered(storage => storage.setItem("simrun-theme", theme.value));
  applyControls();
};
document.documentElement.dataset.theme = theme.value = remembered(storage => storage.getItem("simrun-theme")) ?? "";
window.onhashchange = followAddress;
// After Back, the browser fills the controls in again and tells no one.
window.onpageshow = () => setTimeout(() => {
  if (find.value || theme.value) applyControls();
});
followAddress();
for (const section of sections) section.ontoggle();
