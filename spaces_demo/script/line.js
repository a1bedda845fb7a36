// The one line to the server: commands go in order, one at a time, and only their answers change the panels.
const RETRY_MS = 1000;
const SILENCE_MS = 120_000; // after which a connection counts as lost
const STORED = "explore-and-tell visit";

const byId = (id) => document.getElementById(id);
while (!["watched", "attention", "message", "show-orbit"].every(byId)) await new Promise((go) => setTimeout(go, 20));

const root = document.documentElement;
const here = (path) => new URL(path, `${window.gradio_config.root}/`).href;

// It is stored only between leaving and coming back, so a reload keeps the visit and a copied tab gets its own.
const storage = (use) => {
  try {
    return use(sessionStorage);
  } catch {
    return null; // a frame may be denied storage, and then a reload keeps only what the address holds
  }
};
const randomName = () => crypto.getRandomValues(new Uint32Array(4)).join("-").padEnd(16, "-");
const returning = JSON.parse(storage((store) => store.getItem(STORED)));
const visit = returning ?? { visitor: randomName(), number: 0 };
const unstore = () => storage((store) => store.removeItem(STORED));
unstore();
addEventListener("pageshow", ({ persisted }) => {
  unstore();
  if (persisted) send("advance");
});
addEventListener("pagehide", () => {
  storage((store) => store.setItem(STORED, JSON.stringify(visit)));
  navigator.sendBeacon(here("page/leave"), new Blob([JSON.stringify(visit)], { type: "application/json" }));
});

const line = { queue: [], shown: {}, settings: {}, timer: null, uploads: 0, isLost: false, onAnswer: null };

const say = (text) => (byId("message").textContent = text);

const showState = () => {
  const isBusy = line.queue.length > 0 || line.uploads > 0;
  root.dataset.state = line.isLost ? "lost" : isBusy ? "busy" : line.timer ? "flying" : "idle";
  const words = line.isLost ? "The connection is lost. Trying again…" : line.uploads ? "Uploading…" : "Working…";
  if (byId("busy").textContent !== words) byId("busy").textContent = words;
};

// It tries until the server itself answers, and then gives what `read` makes of that.
const reach = async (path, options, read) => {
  for (;;) {
    try {
      const signal = options.body instanceof FormData ? null : AbortSignal.timeout(SILENCE_MS);
      const response = await fetch(here(path), { ...options, signal });
      if (![502, 503, 504].includes(response.status)) {
        const content = response.ok ? await read(response) : null;
        line.isLost = false;
        if (!response.ok) say(`That did not work: the server answered ${response.status}.`);
        return content;
      }
    } catch {
      // lost; tried again below
    }
    line.isLost = true;
    showState();
    await new Promise((go) => setTimeout(go, RETRY_MS));
  }
};

const saveFile = async (path) => {
  const file = await reach(path, {}, (response) => response.blob());
  if (!file) return;
  const link = Object.assign(document.createElement("a"), { href: URL.createObjectURL(file) });
  link.download = path.split("/").at(-1);
  link.click();
  setTimeout(() => URL.revokeObjectURL(link.href), SILENCE_MS);
};

const showOrbit = (path) => {
  root.dataset.orbit = path ?? "";
  // With no flight the viewer is only hidden: Gradio's fails if it is emptied while it is still starting.
  if (!path) return;
  window.orbitFile = { path, url: here(path), orig_name: "scene.glb", meta: { _type: "gradio.FileData" } };
  byId("show-orbit").click();
};

const draw = (answer) => {
  for (const [name, [stamp, html]] of Object.entries(answer.panels)) {
    byId(name).innerHTML = html;
    line.shown[name] = stamp;
  }
  if ("orbit" in answer) showOrbit(answer.orbit);
  if (answer.refusal) say(answer.refusal);
  line.settings = answer.settings;
};

// A flight moves only when the page asks, so nothing is ever on its way from one that has been left.
const keepFlying = (seconds, since) => {
  if (seconds === null) {
    clearTimeout(line.timer);
    line.timer = null;
  }
  if (seconds === null || line.timer || line.queue.some(({ action }) => action === "advance")) return;
  const advance = () => {
    line.timer = null;
    send("advance");
  };
  line.timer = setTimeout(advance, since + 1000 * seconds - performance.now());
};

const work = async () => {
  while (line.queue.length) {
    const since = performance.now();
    visit.number += 1;
    const body = JSON.stringify({ ...visit, ...line.queue[0], settings: line.settings, shown: line.shown });
    const request = { method: "POST", headers: { "Content-Type": "application/json" }, body };
    const answer = await reach("page/command", request, (response) => response.json());
    if (answer) draw(answer);
    if (answer?.file) await saveFile(answer.file);
    line.queue.shift();
    if (answer) {
      keepFlying(answer.again_in, since);
      line.onAnswer(answer);
    }
    showState();
  }
};

const send = (action, values = {}) => {
  line.queue.push({ action, values });
  showState();
  if (line.queue.length === 1) work();
};
