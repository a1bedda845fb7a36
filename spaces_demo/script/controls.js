// Controls become commands, and once all are answered, the controls and the address show the server's settings.
const TYPING_MS = 500;
const IN_ADDRESS = ["world", "scene", "start", "lost", "tab", "navigator", "left", "right"];
const USUAL = { world: "tabletop", lost: false, tab: "watch", navigator: "CaBOT" };

const all = (selector) => [...document.querySelectorAll(selector)];
const isText = (control) => control.matches("input[type=text][data-setting]");
const isNumberBox = (control) => control.matches(".picker input");

let typing = null; // the box whose text is not yet sent, and its timer
const sendTyped = () => {
  if (!typing) return;
  const { box, timer } = typing;
  clearTimeout(timer);
  typing = null;
  delete root.dataset.typing;
  say("");
  send("change", { [box.dataset.setting]: box.value.trim() });
};

// What was typed comes first, so that a command is for the scene that the box shows.
const act = (action, values) => {
  if (typing) sendTyped();
  else if (line.queue.every((waiting) => waiting.action === "advance")) say("");
  send(action, values);
};

const showTab = (name) => {
  root.dataset.tab = name;
  for (const tab of all("#tabs [role=tab]")) tab.ariaSelected = tab.value === name;
};

const showAddress = (settings) => {
  const address = new URL(location);
  const values = { ...settings, scene: settings.scene ?? "yours", lost: settings.lost ? 1 : null };
  if (settings.world === USUAL.world) values.world = null;
  if (settings.tab === USUAL.tab) values.tab = null;
  if (settings.navigator === USUAL.navigator) values.navigator = null;
  if (settings.tab !== "race") values.left = values.right = null;
  for (const name of IN_ADDRESS) {
    address.searchParams.delete(name);
    if (values[name] !== null) address.searchParams.set(name, values[name]);
  }
  if (address.href === location.href) return;
  history.replaceState(history.state, "", address);
  // A Space's page frames this one, and puts what it is told in its own address.
  if (window.gradio_config.space_id) parent.postMessage({ queryString: address.search }, "https://huggingface.co");
};

line.onAnswer = ({ settings, has_built }) => {
  if (line.queue.some(({ action }) => action !== "advance")) return;
  for (const control of all("[data-setting]")) {
    const value = settings[control.dataset.setting];
    if (control.type === "checkbox") control.checked = value;
    else if (control.type === "radio") control.checked = control.value === value;
    else if (control !== typing?.box && control.value !== String(value ?? "")) control.value = value ?? "";
  }
  document.querySelector("#scene input").placeholder = has_built ? "yours" : "";
  root.dataset.world = settings.world;
  showTab(settings.tab);
  showAddress(settings);
};

document.addEventListener("click", ({ target }) => {
  const button = target.closest("button");
  const { action, shuffle } = button?.dataset ?? {};
  if (target.closest("#message")) say("");
  if (action) act(action, button.name ? { name: button.name } : {});
  if (shuffle) {
    const number = Math.floor(Math.random() * (Number(button.value) + 1));
    act("change", { [shuffle]: number });
    document.querySelector(`#${shuffle} input`).value = number;
  }
  if (button?.matches("#tabs [role=tab]")) {
    showTab(button.value);
    act("change", { tab: button.value });
  }
});

document.addEventListener("input", ({ target: box }) => {
  if (!isText(box)) return;
  if (typing?.box !== box) sendTyped();
  clearTimeout(typing?.timer);
  // An emptied box is waiting for its next digit, unless it then reads "yours".
  const isWhole = isNumberBox(box) && (box.value.trim() || box.placeholder);
  typing = { box, timer: isWhole ? setTimeout(sendTyped, TYPING_MS) : null };
  root.dataset.typing = "";
});
document.addEventListener("focusout", ({ target }) => target === typing?.box && sendTyped());

document.addEventListener("keydown", (event) => {
  const { target } = event;
  if (event.repeat || event.ctrlKey || event.metaKey || event.altKey) return;
  if (event.key === "Enter" && isText(target)) {
    sendTyped();
    const action = isNumberBox(target) && { watch: "explore", race: "race" }[root.dataset.tab];
    if (action) send(action);
  }
  // The Fly tab has no box that takes letters, so they steer wherever the cursor is.
  const key = root.dataset.tab === "fly" && event.code && byId(event.code);
  if (key) {
    event.preventDefault();
    if (isNumberBox(target)) target.blur();
    key.click();
  }
});

// The last files that were chosen count, whichever upload ends first.
const lastChosen = new Map();
const upload = async (chooser) => {
  const files = [...chooser.files];
  const { upload: action, most, megabytes } = chooser.dataset;
  chooser.value = "";
  if (!files.length) return;
  const large = files.find((file) => file.size > megabytes * 2 ** 20);
  if (large) return say(`${large.name}: larger than the limit of ${megabytes} MB`);
  if (files.length > most) return say(`${files.length} files are more than the limit of ${most}`);
  const body = new FormData();
  for (const file of files) body.append("files", file);
  try {
    await Promise.all(files.map((file) => file.slice(0, 1).arrayBuffer()));
  } catch {
    return say("That cannot be read. Choose files, not a folder."); // it would pass for a lost connection
  }
  say("");
  lastChosen.set(action, files);
  line.uploads += 1;
  showState();
  const paths = await reach("gradio_api/upload", { method: "POST", body }, (response) => response.json());
  line.uploads -= 1;
  if (paths && lastChosen.get(action) === files) send(action, { paths });
  showState();
};

document.addEventListener("change", ({ target }) => {
  const { setting, upload: action } = target.dataset;
  if (action) upload(target);
  if (setting && !isText(target)) {
    act("change", { [setting]: target.type === "checkbox" ? target.checked : target.value });
  }
});

byId("composer").addEventListener("submit", (event) => {
  event.preventDefault();
  const form = new FormData(event.target);
  act("build", { ...Object.fromEntries(form), objects: form.getAll("objects") });
});

const asked = [...new URLSearchParams(location.search)].filter(([name]) => IN_ADDRESS.includes(name));
if (asked.length || returning) byId("watched").replaceChildren(); // the opening scene may not be theirs
// An address leaves out what is usual, and a returning visitor may have chosen otherwise before.
send("open", { ...(asked.length ? USUAL : {}), ...Object.fromEntries(asked) });
