// Shows the kernel's pictures, and sends it the time and the input. remote.py describes the messages.

const MOST_UNANSWERED = 3; // requests; so frames never pile up behind a slow link or a busy kernel
const LONGEST_STRIDE = 150; // ms of play in one request; a longer wait is not played
const PATIENCE = 1000; // ms without an answer, after which the kernel counts as busy
const LOST_AFTER = 5000; // ms, after which the answers may have been lost, and it asks again
const RUN = 8; // pixels, as in remote.py
const STICK = "↖↑↗←·→↙↓↘";
const GAMEPAD_BUTTONS = { 0: 0, 1: 1, 2: 2, 3: 3, 12: 11, 13: 12, 14: 13, 15: 14 }; // the browser's, and SDL's

function add(parent, tag, className, textContent = "") {
  return parent.appendChild(Object.assign(document.createElement(tag), { className, textContent }));
}

/** Applies patches to a canvas, in the order of their arrival. */
class Picture {
  number = NaN; // the kernel's, or NaN until a whole picture comes
  #drawing = Promise.resolve();

  constructor(canvas) {
    this.context = canvas.getContext("2d", { alpha: false });
    this.image = this.context.createImageData(canvas.width, canvas.height);
    this.image.data.fill(255);
  }

  apply(patch) {
    const source = new ReadableStream({ start: (stream) => (stream.enqueue(patch), stream.close()) });
    const inflated = new Response(source.pipeThrough(new DecompressionStream("deflate"))).arrayBuffer();
    return (this.#drawing = this.#drawing.then(async () => {
      const [bytes, pixels] = [new Uint8Array(await inflated), this.image.data];
      const runs = Math.ceil(pixels.length / (4 * RUN));
      for (let run = 0, from = runs; run < runs; run++) {
        if (!bytes[run]) continue;
        for (let to = 4 * RUN * run; to < 4 * RUN * (run + 1); to += 4) {
          pixels[to] = bytes[from++];
          pixels[to + 1] = bytes[from++];
          pixels[to + 2] = bytes[from++];
        }
      }
      this.context.putImageData(this.image, 0, 0);
    }));
  }
}

/** The game's clock, and the requests that carry it to the kernel. */
class Link {
  atRest = false;
  error = "";
  #view = Math.random(); // every view of a widget hears every answer
  #number = 0;
  #unanswered = new Map(); // when each was sent
  #script = [];
  #played = 0;
  #clock = 0;
  #sentAt = 0;
  #roundTrip = 0;
  #lastInput = 0; // the number of the request that carries it

  constructor(model, picture, fps) {
    Object.assign(this, { model, picture, fps });
  }

  get isStalled() {
    const [oldest] = this.#unanswered.values();
    return performance.now() - oldest > PATIENCE;
  }

  /** Starts afresh, since a broken connection loses answers. */
  restart() {
    this.#unanswered.clear();
    this.#clock = performance.now();
    this.picture.number = NaN;
    this.send();
  }

  post(type, fields = {}) {
    this.#passTime();
    this.#script.push([type, fields]);
    this.#lastInput = this.#number + 1;
    this.atRest = false;
  }

  tick() {
    // Each wait doubles the silence, so a kernel that is only busy finds few requests.
    const [oldest] = this.#unanswered.values();
    if (performance.now() - this.#sentAt > Math.max(LOST_AFTER, this.#sentAt - oldest)) {
      this.picture.number = NaN;
      return this.send();
    }
    // The requests are spread over a round trip, and leave a little early to meet the screen's own frames.
    const gap = Math.max(750 / this.fps, Math.min(this.#roundTrip / MOST_UNANSWERED, LONGEST_STRIDE));
    const isDue = performance.now() - this.#sentAt >= gap && this.#unanswered.size < MOST_UNANSWERED;
    if (this.atRest || !isDue) return;
    this.#passTime();
    this.send();
  }

  send() {
    const request = { view: this.#view, number: ++this.#number, whole: isNaN(this.picture.number) };
    this.#unanswered.set(request.number, (this.#sentAt = performance.now()));
    try {
      this.model.send({ ...request, script: this.#script });
    } catch {
      // The kernel is gone. The request stays unanswered, and the status line then says so.
    }
    [this.#script, this.#played] = [[], 0];
  }

  async receive(answer, [patch]) {
    if (answer.whole || (patch && answer.picture === this.picture.number + 1)) {
      this.picture.number = answer.picture;
      await this.picture.apply(patch);
    } else if (answer.picture !== this.picture.number) {
      this.picture.number = NaN;
    }
    if (answer.view !== this.#view || !this.#unanswered.has(answer.number)) return;
    this.#roundTrip += (performance.now() - this.#unanswered.get(answer.number) - this.#roundTrip) / 4;
    for (const number of this.#unanswered.keys()) if (number <= answer.number) this.#unanswered.delete(number);
    // On a slow link some requests are always under way, but those with no input cannot wake the game.
    const isCurrent = answer.number >= this.#lastInput && !isNaN(this.picture.number);
    this.atRest = answer.at_rest && isCurrent;
    this.error = answer.error || this.error;
  }

  #passTime() {
    const now = performance.now();
    const passed = this.atRest ? 0 : Math.min(now - this.#clock, LONGEST_STRIDE - this.#played);
    if (passed > 0) this.#script.push(passed / 1000);
    this.#played += passed;
    this.#clock = now;
  }
}

/** Turns keys, pointers and gamepads into pygame's events. Whatever it presses, it also releases. */
class Input {
  #holders = new Map(); // the keys that each physical key or finger holds
  #mouseButton = 0;
  #position = [0, 0];
  #gamepads = new Map();

  constructor(link) {
    this.link = link;
  }

  hold(holder, keys) {
    if (keys.length && this.link.isStalled) return; // nobody wants it played a minute later
    const down = () => new Set([...this.#holders.values()].flat());
    const before = down();
    keys.length ? this.#holders.set(holder, keys) : this.#holders.delete(holder);
    const after = down();
    const post = (type, key) => this.link.post(type, { key, mod: 0, unicode: key < 127 ? String.fromCharCode(key) : "" });
    for (const key of before) if (!after.has(key)) post("KEYUP", key);
    for (const key of after) if (!before.has(key)) post("KEYDOWN", key);
  }

  press(pos, button) {
    if (this.link.isStalled) return;
    [this.#position, this.#mouseButton] = [pos, button];
    this.link.post("MOUSEBUTTONDOWN", { pos, button });
  }

  move(pos) {
    if (this.link.isStalled) return;
    const rel = pos.map((value, axis) => value - this.#position[axis]);
    const buttons = [1, 2, 3].map((button) => Number(button === this.#mouseButton));
    this.link.post("MOUSEMOTION", { pos: (this.#position = pos), rel, buttons });
  }

  release() {
    if (this.#mouseButton) this.link.post("MOUSEBUTTONUP", { pos: this.#position, button: this.#mouseButton });
    this.#mouseButton = 0;
  }

  readGamepads(gamepads) {
    const held = new Map();
    for (const { index, buttons, axes } of gamepads) {
      for (const [own, button] of Object.entries(GAMEPAD_BUTTONS)) {
        if (buttons[own]?.pressed) held.set(`${index} button ${button}`, { instance_id: index, button });
      }
      axes.slice(0, 2).forEach((tilt, axis) => {
        const value = Math.round(tilt * 10) / 10; // a stick trembles
        if (value) held.set(`${index} axis ${axis} ${value}`, { instance_id: index, axis, value });
      });
    }
    const post = (type, fields) => this.link.post("axis" in fields ? "JOYAXISMOTION" : type, fields);
    const isStillTilted = ({ instance_id, axis }) =>
      axis !== undefined && [...held.values()].some((now) => now.instance_id === instance_id && now.axis === axis);
    for (const [name, was] of this.#gamepads) {
      if (!held.has(name) && !isStillTilted(was)) post("JOYBUTTONUP", { ...was, value: 0 });
    }
    for (const [name, now] of held) if (!this.#gamepads.has(name)) post("JOYBUTTONDOWN", now);
    this.#gamepads = held;
  }

  letGo() {
    for (const holder of this.#holders.keys()) this.hold(holder, []);
    this.release();
    this.readGamepads([]);
  }
}

function connectedGamepads() {
  try {
    return navigator.getGamepads().filter(Boolean);
  } catch {
    return []; // the page's address or its frame does not allow them
  }
}

/** pygame's number of a key. On a keyboard with no Latin letters, a letter is known by its place. */
function keyOf({ code, key }, keyCodes) {
  const character = /^[ -~]$/.test(key) ? key : code.match(/^(?:Key|Digit)(.)$/)?.[1];
  return keyCodes[code] ?? character?.toLowerCase().charCodeAt(0);
}

function listenToKeys(root, input, keyCodes, signal) {
  function onKey(event) {
    if (!root.matches(":focus")) return;
    if (event.type === "keyup") return input.hold(event.code, []);
    if (event.key === "Escape") {
      root.blur();
      return root.parentElement.closest("[tabindex]")?.focus({ preventScroll: true });
    }
    const key = keyOf(event, keyCodes);
    // Shortcuts such as Ctrl-S and Shift-Enter stay the notebook's. macOS reports no release under Command.
    if (event.metaKey) return input.letGo();
    if (!key || event.ctrlKey || event.altKey || (event.shiftKey && ["Enter", "Tab"].includes(event.key))) return;
    event.preventDefault();
    event.stopImmediatePropagation();
    if (!event.repeat) input.hold(event.code, [key]);
  }
  // The window hears a key before the notebook does, for which D D deletes the cell.
  for (const type of ["keydown", "keyup"]) window.addEventListener(type, onKey, { capture: true, signal });
}

function listenToPointer(root, canvas, input) {
  function position({ clientX, clientY }) {
    const { left, top, width, height } = canvas.getBoundingClientRect();
    return [((clientX - left) * canvas.width) / width, ((clientY - top) * canvas.height) / height].map(Math.floor);
  }
  canvas.onpointerdown = (event) => {
    // Until a tap gives the game the focus, a finger scrolls the page.
    if (!event.isPrimary || (event.pointerType === "touch" && !root.matches(":focus"))) return;
    root.focus({ preventScroll: true });
    canvas.setPointerCapture(event.pointerId);
    input.press(position(event), event.button + 1);
  };
  canvas.onpointermove = (event) => event.isPrimary && root.matches(":focus") && input.move(position(event));
  canvas.onpointerup = canvas.onpointercancel = (event) => event.isPrimary && input.release();
}

/** A finger may slide from one button to the next, which is how a fireball is rolled. */
function addButtons(root, buttons, input) {
  const panel = add(root, "div", "pa-buttons");
  const [stick, others] = [add(panel, "div", "pa-stick"), add(panel, "div", "pa-others")];
  const keysOf = new Map();
  for (const [label, keys] of buttons) {
    const place = [...STICK].indexOf(label);
    const button = add(place < 0 ? others : stick, "div", "pa-button", label);
    button.setAttribute("role", "button");
    if (place >= 0) button.style.gridArea = `${Math.floor(place / 3) + 1} / ${(place % 3) + 1}`;
    keysOf.set(button, keys);
  }
  const under = (event) => root.getRootNode().elementFromPoint(event.clientX, event.clientY);
  panel.onpointerdown = (event) => {
    if (!keysOf.has(event.target)) return;
    root.focus({ preventScroll: true });
    event.target.setPointerCapture(event.pointerId);
    input.hold(event.pointerId, keysOf.get(event.target));
  };
  stick.onpointermove = (event) => {
    if (!event.target.hasPointerCapture(event.pointerId)) return;
    const button = under(event);
    input.hold(event.pointerId, button?.parentElement === stick ? keysOf.get(button) : []);
  };
  panel.onpointerup = panel.onpointercancel = (event) => input.hold(event.pointerId, []);
}

function render({ model, el }) {
  const { id, size, fps, legend, buttons, keyCodes } = model.get("_game");
  const root = Object.assign(add(el, "div", "pocket-arcade"), { tabIndex: 0, ariaLabel: id });
  root.setAttribute("role", "application");
  root.style.width = `${size[0]}px`;
  const canvas = Object.assign(add(root, "canvas", ""), { width: size[0], height: size[1] });
  const status = add(root, "div", "pa-status");
  status.setAttribute("role", "status");
  const picture = new Picture(canvas);
  const link = new Link(model, picture, fps);
  const input = new Input(link);
  addButtons(root, buttons, input);
  const help = add(root, "div", "pa-legend");
  for (const entry of legend) add(help, "span", "", entry);
  const error = add(root, "pre", "pa-error");

  const removal = new AbortController();
  listenToKeys(root, input, keyCodes, removal.signal);
  listenToPointer(root, canvas, input);
  root.oncontextmenu = (event) => (event.preventDefault(), event.stopPropagation());

  // The game runs only while it has the focus.
  const show = (element, text) => element.textContent !== text && (element.textContent = text);
  let nextFrame = 0;
  function frame() {
    if (!root.isConnected) return root.onblur(); // which a removed element may never hear
    if (!link.isStalled) input.readGamepads(connectedGamepads());
    link.tick();
    show(status, link.isStalled ? "Waiting for the kernel. If it was restarted, run the cell again." : "");
    show(error, link.error);
    nextFrame = requestAnimationFrame(frame);
  }
  function pause() {
    cancelAnimationFrame(nextFrame);
    show(status, "Click or tap the game to play");
  }
  root.onfocus = () => {
    cancelAnimationFrame(nextFrame);
    link.error = "";
    link.restart();
    frame();
  };
  root.onblur = () => {
    input.letGo();
    link.post("WINDOWFOCUSLOST");
    link.send();
    pause();
  };

  const receive = (answer, patches) => link.receive(answer, patches ?? []);
  model.on("msg:custom", receive);
  picture.apply(model.get("_first_picture"));
  link.restart();
  pause();
  return () => {
    pause();
    removal.abort();
    model.off("msg:custom", receive);
  };
}

export default { render };
