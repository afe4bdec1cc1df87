// Lists that are worked through: j and k move between the elements with data-row, a key presses the control of the
// present row that has it as data-row-key, and data-tick-all ticks the other boxes of its form.
const rows = () => [...document.querySelectorAll("[data-row]")];
const ticksOf = (form) => [...form.elements].filter((box) => box.matches("[type=checkbox][name]:enabled"));
let present; // the row that last had the focus, and its position

function enter(row) {
  row?.querySelector("a").focus({ preventScroll: true });
  row?.scrollIntoView({ block: "nearest" });
}

function countTicks() {
  const all = document.querySelector("[data-tick-all]");
  if (!all) return;
  const boxes = ticksOf(all.form);
  const ticked = boxes.filter((box) => box.checked).length;
  all.checked = ticked > 0 && ticked === boxes.length;
  all.indeterminate = ticked > 0 && !all.checked;
  all.form.querySelector("[data-tick-count]").textContent = ticked ? `${ticked} ticked` : "Tick all shown";
}

document.addEventListener("keydown", (event) => {
  if (event.ctrlKey || event.metaKey || event.altKey || event.isComposing || document.querySelector("dialog[open]")) return;
  if (event.target.matches("input:not([type=radio], [type=checkbox]), textarea, select")) return;
  const row = event.target.closest("[data-row]");
  const step = { j: 1, k: -1 }[event.key];
  if (step) return enter(rows()[row ? rows().indexOf(row) + step : 0]);
  const control = !event.repeat && row?.querySelector(`[data-row-key="${CSS.escape(event.key)}"]`);
  if (!control) return;
  event.preventDefault();
  control.click();
});

document.addEventListener("focusin", ({ target }) => {
  const row = target.closest("[data-row]");
  present = row && { row, at: rows().indexOf(row) };
});

document.addEventListener("change", ({ target }) => {
  if (target.matches("[data-tick-all]")) for (const box of ticksOf(target.form)) box.checked = target.checked;
  countTicks();
});

// data-tick="SELECTOR" ticks those boxes.
document.addEventListener("click", ({ target }) => {
  const selector = target.closest("[data-tick]")?.dataset.tick;
  if (selector) for (const box of document.querySelectorAll(selector)) box.checked = true;
});

document.addEventListener("htmx:after:swap", ({ detail }) => {
  // The target is a selector if the answer named another one.
  if (detail.ctx.target.matches?.("[data-opens-dialog]")) detail.ctx.target.closest("dialog").showModal();
  countTicks();
  // The row that was dealt with has left, and the next one takes the focus. It is never ticked by that.
  if (present && !present.row.isConnected) enter(rows()[present.at] ?? rows().at(-1));
});
