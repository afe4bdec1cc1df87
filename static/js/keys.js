// Shortcuts. "/" goes to the page's search, or else the Guide's; data-key on a visible control makes a key press it.

// The field last typed in. If it is taken off the page, as a withdrawn Ask's note is, the rest of the
// sentence must not act as shortcuts, so they wait for a pause.
let field;
let typed = 0;
const pause = 2000;

document.addEventListener("keydown", (event) => {
  if (event.ctrlKey || event.metaKey || event.altKey || event.repeat || event.isComposing) return;
  const inField = event.target.matches("input:not([type=radio], [type=checkbox]), textarea, select");
  if (inField || (field?.isConnected === false && event.timeStamp - typed < pause)) {
    if (inField) field = event.target;
    typed = event.timeStamp;
    if (event.key === "Escape" && !event.target.closest("dialog")) event.target.blur();
    return;
  }
  const scope = document.querySelector("dialog[open]") ?? document;
  const control = [...scope.querySelectorAll(`[data-key="${CSS.escape(event.key)}"]`)].find((each) => each.getClientRects().length);
  if (control) {
    event.preventDefault();
    if (control.matches("input")) control.focus();
    else control.click();
  } else if (event.key === "/" && scope === document && document.getElementById("nav")) {
    event.preventDefault();
    location.href = "/guide#search";
  }
});
