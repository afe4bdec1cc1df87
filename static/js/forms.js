// What happens after a request: a refusal is put beside its field, and a success brings the page up to date.
import { refresh, report } from "./live.js";
import { toast } from "./toast.js";

const carried = "interlock-toast";
if (sessionStorage[carried]) toast("good", sessionStorage[carried]);
sessionStorage.removeItem(carried);

const formOf = (ctx) => ctx.sourceElement.closest("form");
const inBackground = (ctx) => ctx.sourceElement.matches("[data-live], #stream");

function clearErrors(form) {
  for (const error of form.querySelectorAll(".field-error")) error.textContent = "";
  for (const input of form.querySelectorAll("[aria-invalid]")) input.removeAttribute("aria-invalid");
}

function refuse(ctx, { message, field }) {
  const form = formOf(ctx);
  if (form?.matches("[data-autosave]")) form.reset();
  const input = field && form?.querySelector(`[name="${CSS.escape(field)}"]:not([type="hidden"])`);
  const beside = input ? input.closest(".field")?.querySelector(".field-error") : null;
  const place = beside ?? form?.querySelector(":scope > .field-error");
  if (!place) return toast("bad", message);
  place.textContent = message;
  if (!beside) return;
  input.setAttribute("aria-invalid", "true");
  input.focus();
}

function succeed(ctx) {
  const { headers } = ctx.response;
  const message = decodeURIComponent(headers.get("Interlock-Toast") ?? "");
  if (headers.has("HX-Redirect")) {
    if (message) sessionStorage[carried] = message;
    return;
  }
  if (message) toast("good", message);
  if (ctx.request.method === "GET") return;
  const dialog = ctx.sourceElement.closest("dialog");
  // A dialog stays open only for an answer that appears inside it.
  if (ctx.response.status === 204 || (dialog && !dialog.contains(ctx.target))) {
    const form = formOf(ctx);
    if (!form?.matches("[data-autosave]")) form?.reset();
    dialog?.close();
  }
  refresh();
}

document.addEventListener("htmx:before:request", ({ detail: { ctx } }) => {
  if (!inBackground(ctx) && formOf(ctx)) clearErrors(formOf(ctx));
});

document.addEventListener("htmx:after:request", (event) => {
  const { ctx } = event.detail;
  const { status, headers } = ctx.response;
  if (status < 400) return succeed(ctx);
  if (status === 401) report("expired");
  // A handler that answers a refusal with markup wants it swapped in.
  if (headers.get("Content-Type")?.startsWith("text/html")) return;
  event.preventDefault();
  if (!inBackground(ctx)) refuse(ctx, JSON.parse(ctx.text));
});

document.addEventListener("htmx:error", ({ detail: { ctx } }) => {
  if (!ctx || inBackground(ctx)) return;
  const outcome = ctx.request.method === "GET" ? "" : ", so this may not have been saved";
  refuse(ctx, { message: `Interlock did not answer${outcome}. Check that it is running, then try again.` });
});

// Morphing changes attributes, which a control that has been touched no longer follows.
document.addEventListener("htmx:after:swap", () => {
  for (const form of document.querySelectorAll("form[data-autosave]:not(.htmx-request)")) {
    if (!form.querySelector("input:focus:not([type=radio], [type=checkbox]), textarea:focus")) form.reset();
  }
});
