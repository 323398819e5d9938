// Connects the page to the client in refgame play: frames come in, keys go out.

/** @import {Frame, Point, Request, Setup, Status} from "./messages.js" */
import { Arena } from "./arena.js";
import { Chooser } from "./chooser.js";

/** @type {Record<string, Point>} */
const MOVES = {
  KeyW: [0, 1], KeyA: [-1, 0], KeyS: [0, -1], KeyD: [1, 0],
  ArrowUp: [0, 1], ArrowLeft: [-1, 0], ArrowDown: [0, -1], ArrowRight: [1, 0],
};

/** @param {string} id @returns {HTMLElement} */
const element = (id) => /** @type {HTMLElement} */ (document.getElementById(id));

const socket = new WebSocket(`ws://${location.host}/socket`);

/** @param {Request} request */
function send(request) {
  if (socket.readyState === WebSocket.OPEN) socket.send(JSON.stringify(request));
}

/** @param {string} id @param {string} text */
function write(id, text) {
  if (element(id).textContent !== text) element(id).textContent = text;
}

/** @param {string} text Shown over the arena; empty for nothing. */
function announce(text) {
  write("banner", text);
  element("banner").hidden = text === "";
}

class Game {
  /** @type {Set<string>} */
  #held = new Set();

  /** @param {Setup} setup */
  constructor(setup) {
    const canvas = /** @type {HTMLCanvasElement} */ (element("arena"));
    this.setup = setup;
    this.arena = new Arena(canvas, setup);
    this.remote = new Chooser(element("remote"), setup.remote, (text) => send({ type: "method", text }));
    this.own = new Chooser(element("own"), setup.own, (text) => send({ type: "method", text }));
    this.network = new Chooser(element("network"), setup.networks ?? [], (text) => send({ type: "network", text }),
      "Type settings such as rtt=200ms jitter=20ms loss=5%, and press Enter. A delay counts each way.");
    write("name", setup.name);
    element("ghost-legend").hidden = !setup.ghosts;
    announce("Joining the match…");

    canvas.addEventListener("mousedown", (event) => send({ type: "shoot", point: this.arena.pointAt(event) }));
    addEventListener("keydown", (event) => this.#press(event));
    addEventListener("keyup", (event) => this.#held.delete(event.code) && this.#sendStick());
    addEventListener("blur", () => {
      this.#held.clear(); // their release will go to another window
      this.#sendStick();
    });
    this.#animate();
  }

  #animate() {
    this.arena.draw();
    requestAnimationFrame(() => this.#animate());
  }

  /** @param {KeyboardEvent} event */
  #press(event) {
    const typing = event.target instanceof HTMLInputElement || event.target instanceof HTMLSelectElement;
    if (typing || event.ctrlKey || event.metaKey || event.altKey) return;
    const direction = event.shiftKey ? -1 : 1;
    /** @type {Record<string, () => void>} */
    const actions = {
      Space: () => send({ type: "shoot" }),
      KeyM: () => send({ type: "marker" }),
      KeyR: () => this.remote.step(direction),
      KeyO: () => this.own.step(direction),
      KeyN: () => this.network.step(direction),
      KeyG: () => (this.arena.showGhosts = !this.arena.showGhosts),
      KeyZ: () => (this.arena.zoomed = !this.arena.zoomed),
    };
    if (event.code in MOVES) {
      this.#held.add(event.code);
      this.#sendStick();
    } else if (!(event.code in actions)) {
      return;
    } else if (!event.repeat || event.code === "Space") {
      actions[event.code]();
    }
    event.preventDefault();
  }

  #sendStick() {
    /** @param {0 | 1} axis */
    const along = (axis) => Math.sign([...this.#held].reduce((sum, code) => sum + MOVES[code][axis], 0));
    send({ type: "move", point: [along(0), along(1)] });
  }

  /** @param {Status} status */
  showStatus(status) {
    this.remote.show(status.remote);
    this.own.show(status.own);
    this.network.show(status.network);
    write("notice", status.notice);
    element("notice").classList.toggle("failed", status.failed);
  }

  /** @param {Frame} frame */
  showFrame(frame) {
    this.arena.add(frame);
    write("health", "●".repeat(frame.health).padEnd(this.setup.health, "○"));
    write("round-trip", `${frame.roundTripMs.toFixed(0)} ms`);
    write("jitter", `${frame.jitterMs.toFixed(0)} ms`);
    write("loss", `${(100 * frame.loss).toFixed(0)}%`);
    announce(frame.health === 0 ? "You are down. Respawning…" : "");
  }
}

/** @type {Game | undefined} */
let game;

socket.addEventListener("message", (event) => {
  /** @type {Setup | Status | Frame} */
  const message = JSON.parse(event.data);
  if (message.type === "setup") Object.assign(window, { game: (game = new Game(message)) }); // in reach of the console and the tests
  else if (message.type === "status") game?.showStatus(message);
  else game?.showFrame(message);
});
socket.addEventListener("close", (event) => announce(event.reason || "The match is over."));
