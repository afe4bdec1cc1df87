// The pages' behaviour. The server renders everything; these modules add only what markup cannot do.
import "./forms.js";
import "./keys.js";
import "./live.js";
import "./asks.js";
import "./rows.js";
import { toast } from "./toast.js";

const units = [["day", 86400], ["hour", 3600], ["minute", 60]];
const relative = new Intl.RelativeTimeFormat("en", { style: "short" });

function ago(date) {
  const seconds = (date - Date.now()) / 1000;
  if (Math.abs(seconds) > 30 * 86400) return date.toLocaleDateString(undefined, { dateStyle: "medium" });
  const unit = units.find(([, size]) => Math.abs(seconds) >= size);
  if (unit) return relative.format(Math.trunc(seconds / unit[1]), unit[0]).replace(".", "");
  return seconds > 5 ? "in under a minute" : "just now";
}

function tellTimes() {
  for (const time of document.querySelectorAll("time[data-relative]")) {
    const text = ago(new Date(time.dateTime));
    if (time.textContent !== text) time.textContent = text;
  }
}

tellTimes();
setInterval(tellTimes, 15000);
new MutationObserver(tellTimes).observe(document.body, { subtree: true, childList: true, attributeFilter: ["datetime"] });

document.querySelector(".nav [aria-current]")?.scrollIntoView({ block: "nearest", inline: "center" });

// A control that is greyed with aria-disabled keeps its focus and its reason, and does nothing.
document.addEventListener("click", (event) => {
  if (!event.target.closest('[aria-disabled="true"]')) return;
  event.preventDefault();
  event.stopPropagation();
}, true);

document.addEventListener("click", async ({ target }) => {
  const opener = target.closest("[data-open]");
  if (opener) document.getElementById(opener.dataset.open).showModal();
  if (target.closest("[data-close]")) target.closest("dialog").close();

  const source = target.closest("[data-copy]");
  if (!source) return;
  try {
    await navigator.clipboard.writeText(source.dataset.copy);
    toast("good", "Copied.");
  } catch {
    toast("bad", "The browser did not allow copying. Select the text and copy it.");
  }
});
