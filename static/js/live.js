// Live regions. The server's stream names topics that changed, without data, and each region that follows one
// of them fetches itself again and is morphed, which keeps focus and typed text.
//
// A browser opens at most six connections to a host, so a stream in every tab would freeze the seventh. One tab
// holds a lock and the stream, and passes on what it hears; when it closes, another takes over.

const stream = document.getElementById("stream");
const tabs = new BroadcastChannel("interlock");
const pause = 250; // at least, between two fetches of one region, in milliseconds
const busy = new WeakSet();
const stale = new WeakSet();

const sourceOf = (region) => region.dataset.source ?? location.pathname + location.search;

// An answer that was asked for before a filter changed would put the old rows back.
document.addEventListener("htmx:after:request", (event) => {
  const { sourceElement: region, request } = event.detail.ctx;
  if (!region.matches("[data-live]")) return;
  const query = (url) => new URL(url, location).searchParams.toString();
  if (query(request.action) === query(sourceOf(region))) return;
  event.preventDefault();
  stale.add(region);
});

// The server leaves out the content of what it knows the page to have.
htmx.registerExtension("unchanged", { htmx_before_morph_node: (_, { newNode }) => !newNode.matches?.("[data-unchanged]") });

async function refetch(region) {
  stale.add(region);
  // A hidden tab catches up when it is shown. Its navigation keeps going, for the count in the title.
  if (busy.has(region) || (document.hidden && region.id !== "nav")) return;
  busy.add(region);
  while (stale.delete(region) && region.isConnected) {
    const started = performance.now();
    await htmx.ajax("GET", sourceOf(region), { source: region, target: region, select: `#${region.id}`, swap: "outerMorph" });
    // A region that is slow to render must not take the server from the agents that keep changing it.
    await new Promise((resume) => setTimeout(resume, Math.min(pause + 3 * (performance.now() - started), 2000)));
  }
  busy.delete(region);
}

const regions = () => [...document.querySelectorAll("[data-live]")];

// refresh brings up to date the regions that follow the topic, or all of them.
export function refresh(topic) {
  regions().filter((region) => !topic || region.dataset.live.split(" ").includes(topic)).forEach(refetch);
}

// report shows the state of the connection: "open", "lost" or "expired".
export function report(state) {
  document.documentElement.dataset.connection = state;
  for (const banner of document.querySelectorAll("[data-banner]")) banner.hidden = banner.dataset.banner !== state;
}

function hear({ topic, state }) {
  if (topic) return refresh(topic);
  const was = document.documentElement.dataset.connection;
  report(state);
  // Whatever changed while this tab was not listening has sent no topic.
  if (state === "open" && was !== "open") refresh();
}

function tell(news) {
  hear(news);
  tabs.postMessage(news);
}

function lead() {
  const failed = (status) => tell({ state: status === 401 ? "expired" : "lost" });
  tabs.onmessage = () => tabs.postMessage({ state: document.documentElement.dataset.connection });
  stream.addEventListener("htmx:sse:after:connection", () => tell({ state: "open" }));
  stream.addEventListener("changed", ({ detail }) => tell({ topic: detail.data }));
  stream.addEventListener("htmx:sse:error", ({ detail }) => {
    // Leaving the page breaks the stream too; only a failed attempt to connect again is news.
    if (detail.connection?.attempt) failed(detail.status);
  });
  // The extension reconnects a stream that was open once. This covers one that never opened, or gave up.
  stream.addEventListener("htmx:finally:request", ({ detail: { ctx } }) => {
    if (!ctx.response?.raw.ok) failed(ctx.response?.status);
  });
  const connect = () => stream.matches(".htmx-request") || htmx.trigger(stream, "lead");
  connect();
  setInterval(connect, 3000);
  return new Promise(() => {});
}

if (stream) {
  tabs.onmessage = ({ data }) => (data.topic || data.state) && hear(data);
  tabs.postMessage({});
  htmx.process(stream);
  navigator.locks.request("interlock-stream", lead);
  // No topic tells of a moment that has come, such as the end of a budget's period.
  setInterval(() => {
    const passed = (time) => new Date(time.dateTime) <= Date.now();
    regions().filter((region) => [...region.querySelectorAll("[data-outdates] time")].some(passed)).forEach(refetch);
  }, 1000);
  document.addEventListener("visibilitychange", () => regions().filter((region) => stale.has(region)).forEach(refetch));
}
