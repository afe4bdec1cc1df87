// A Task's page: the way back to the end of the conversation, the capability browser's keys, and the composer.
import { composer } from "./composer.js";

const byId = (id) => document.getElementById(id);

// The thread is laid out from its end, so it follows a reply by itself for as long as it is scrolled to there.
const toLatest = () => byId("thread").scrollTo({ top: 0 });

new IntersectionObserver((entries) => (byId("to-latest").hidden = entries.at(-1).isIntersecting), { root: byId("thread"), rootMargin: "80px" })
  .observe(byId("thread-end"));
byId("to-latest").addEventListener("click", toLatest);

// A call opens downwards. At the very end, the thread would grow upwards instead.
byId("thread").addEventListener("click", ({ target, currentTarget: thread }) => {
  if (target.closest("details:not([open]) > summary") && thread.scrollTop === 0) thread.scrollTop = -1;
});

function markChoices() {
  for (const row of document.querySelectorAll("[data-choice]")) row.toggleAttribute("data-selected", composer.has(row.dataset.choice));
}

function leaveCard() {
  const row = document.querySelector("[data-choice][aria-current]");
  byId("choice").replaceChildren();
  row?.removeAttribute("aria-current");
  row?.focus();
}

function browse(browser) {
  browser.addEventListener("htmx:after:swap", markChoices);
  // A card is as old as its request, so none is kept for the next visit.
  browser.addEventListener("close", leaveCard);

  browser.addEventListener("click", ({ target }) => {
    const row = target.closest("[data-choice]");
    if (row) {
      document.querySelector("[data-choice][aria-current]")?.removeAttribute("aria-current");
      row.setAttribute("aria-current", "true");
    }
    if (target.closest("[data-to-choices]")) leaveCard();
    const selection = target.closest("[data-select]")?.dataset.select;
    if (!selection) return;
    browser.close();
    composer.select(JSON.parse(selection).chips[0]);
  });

  browser.addEventListener("keydown", (event) => {
    const stops = [byId("search"), ...browser.querySelectorAll("[data-choice]")];
    const at = stops.indexOf(event.target);
    const next = at >= 0 && stops[at + { ArrowDown: 1, ArrowUp: -1 }[event.key]];
    if (!next) return;
    event.preventDefault();
    next.focus();
    next.click();
  });
}

if (composer) {
  browse(byId("browser"));
  byId("composer").addEventListener("reset", toLatest);
  document.addEventListener("click", ({ target }) => {
    const composition = target.closest("[data-compose]")?.dataset.compose;
    if (composition) composer.load(JSON.parse(composition));
  });
}
