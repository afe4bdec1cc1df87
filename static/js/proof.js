// The server takes a request only with the proof as well as the cookie. Unlike the cookie, it stays with this port.
// This module runs before htmx, which makes some requests as soon as it starts.
import { toast } from "./toast.js";

const proof = "Interlock-Proof";
const present = () => localStorage[proof] ?? "none";

document.addEventListener("htmx:before:request", ({ detail: { ctx } }) => {
  // A getter, because a stream that connects again after a new sign-in sends the same headers object.
  Object.defineProperty(ctx.request.headers, proof, { get: present, enumerable: true, configurable: true });
});

document.addEventListener("htmx:after:request", ({ detail: { ctx } }) => {
  if (ctx.response.headers.has(proof)) localStorage[proof] = ctx.response.headers.get(proof);
});

// A link cannot send the proof, so the file is fetched and then saved.
document.addEventListener("click", async (event) => {
  const link = event.target.closest('a[download][href^="/"]');
  if (!link) return;
  event.preventDefault();
  const response = await fetch(link.href, { headers: { [proof]: present(), "HX-Request": "true" } }).catch(() => null);
  if (!response) return toast("bad", "Interlock did not answer. Check that it is running, then try again.");
  if (!response.ok) return toast("bad", (await response.json()).message);
  const file = document.createElement("a");
  file.download = /filename="?([^";]+)/.exec(response.headers.get("Content-Disposition"))?.[1] ?? "";
  file.href = URL.createObjectURL(await response.blob());
  file.click();
  setTimeout(() => URL.revokeObjectURL(file.href), 60000);
});
