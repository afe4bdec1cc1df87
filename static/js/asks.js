// Waiting Asks: their number in the tab's title, a notification for a new one, and the guard on the answers.
const title = document.title;
const settle = 600; // how long an Ask is on screen before it can be answered, in milliseconds
let newest;
let shown;
let timer;

function announce() {
  const waiting = document.querySelector("[data-waiting]")?.dataset;
  if (!waiting) return;
  document.title = Number(waiting.waiting) ? `(${waiting.waiting}) ${title}` : title;
  const id = Number(waiting.newest);
  if (id > newest && !document.hasFocus() && window.Notification?.permission === "granted") {
    // The tag makes one notification of those that several tabs raise.
    const note = new Notification("An agent is waiting for your answer", { tag: `ask-${id}`, body: "Open Approvals to allow or deny it." });
    note.onclick = () => {
      window.focus();
      location.href = `/approvals?ask=${id}`;
    };
  }
  newest = Math.max(id, newest ?? 0);
}

// A press that was meant for one Ask must not answer the one that has just taken its place.
function guard() {
  const ask = document.hidden ? null : document.querySelector("[data-ask]");
  if (ask === shown) return;
  clearTimeout(timer);
  shown?.removeAttribute("data-armed");
  shown = ask;
  if (ask) timer = setTimeout(() => ask.setAttribute("data-armed", ""), settle);
}

function offerNotifications() {
  const offer = document.getElementById("notify");
  if (offer) offer.hidden = window.Notification?.permission !== "default";
}

function update() {
  announce();
  guard();
}

document.addEventListener("htmx:before:request", (event) => {
  if (event.target.closest?.("[data-ask]:not([data-armed])")) event.preventDefault();
});
document.addEventListener("visibilitychange", guard);
document.getElementById("notify")?.addEventListener("click", () => Notification.requestPermission().then(offerNotifications));
new MutationObserver(update).observe(document.body, { subtree: true, childList: true, attributeFilter: ["data-waiting", "data-newest"] });
offerNotifications();
update();
