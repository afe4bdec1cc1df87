// Shortcuts. "/" goes to the page's search, or else the Guide's; data-key on a control makes a key press it.
document.addEventListener("keydown", (event) => {
  if (event.ctrlKey || event.metaKey || event.altKey || event.repeat || event.isComposing) return;
  if (event.target.matches("input:not([type=radio], [type=checkbox]), textarea, select")) {
    if (event.key === "Escape" && !event.target.closest("dialog")) event.target.blur();
    return;
  }
  const scope = document.querySelector("dialog[open]") ?? document;
  const control = scope.querySelector(`[data-key="${CSS.escape(event.key)}"]`);
  if (control) {
    event.preventDefault();
    if (control.matches("input")) control.focus();
    else control.click();
  } else if (event.key === "/" && scope === document && document.getElementById("nav")) {
    event.preventDefault();
    location.href = "/guide#search";
  }
});
