// toast shows a message in the corner. Good news leaves by itself; bad news stays until it is dismissed or replaced.
export function toast(tone, message) {
  const note = document.getElementById(`toast-${tone}`).content.firstElementChild.cloneNode(true);
  note.querySelector("div").textContent = message;
  note.querySelector("button")?.addEventListener("click", () => note.remove());
  document.getElementById("toasts").replaceChildren(note);
  if (tone === "good") setTimeout(() => note.remove(), 3000);
}
