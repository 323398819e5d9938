// Draws the match. It adds no smoothing of its own, so that what is seen is the method.

/** @import {Figure, Frame, Impact, Point, Setup} from "./messages.js" */

const TRAIL_FRAMES = 45;
const TRACER_MS = 600;
const CLOSE_VIEW_METRES = 24;
const GRID_METRES = 4;

export class Arena {
  showGhosts = true;
  zoomed = false;

  /** @type {Frame[]} The newest is last. */
  frames = [];
  /** @type {{impact: Impact, at: number}[]} */
  tracers = [];
  /** @type {Point} Where the player was last drawn. */
  self = [0, 0];
  /** @type {Point} */
  #centre = [0, 0];
  #pixelsPerMetre = 1;
  /** @type {Point} The canvas's middle, in CSS pixels. */
  #middle = [0, 0];
  /** @type {Record<string, string>} */
  #colours = {};

  #canvas;
  #pen;
  #setup;

  /** @param {HTMLCanvasElement} canvas @param {Setup} setup */
  constructor(canvas, setup) {
    this.#canvas = canvas;
    this.#pen = /** @type {CanvasRenderingContext2D} */ (canvas.getContext("2d"));
    this.#setup = setup;
  }

  /** @param {Frame} frame */
  add(frame) {
    const now = performance.now();
    this.frames = [...this.frames.slice(1 - TRAIL_FRAMES), frame];
    this.tracers = this.tracers.filter((tracer) => now - tracer.at < TRACER_MS);
    for (const impact of frame.impacts ?? []) this.tracers.push({ impact, at: now });
    this.self = frame.figures?.find((figure) => figure.name === this.#setup.name)?.at ?? this.self;
  }

  /** @param {MouseEvent} event @returns {Point} */
  pointAt(event) {
    return [
      this.#centre[0] + (event.offsetX - this.#middle[0]) / this.#pixelsPerMetre,
      this.#centre[1] - (event.offsetY - this.#middle[1]) / this.#pixelsPerMetre,
    ];
  }

  draw() {
    this.#aimCamera();
    this.#drawFloor();
    const frame = this.frames.at(-1);
    if (!frame) return;
    for (const [age, past] of this.frames.entries()) {
      this.#pen.globalAlpha = (0.7 * age) / this.frames.length;
      for (const figure of past.figures ?? []) this.#disc(figure.at, 1.2, this.#colourOf(figure));
    }
    this.#drawTracers();
    this.#pen.globalAlpha = 1;
    for (const at of frame.projectiles ?? []) this.#disc(at, 3, "seen");
    for (const figure of frame.figures ?? []) this.#drawFigure(figure);
    if (this.showGhosts) for (const ghost of frame.ghosts ?? []) this.#drawGhost(ghost, frame);
  }

  #aimCamera() {
    const { clientWidth, clientHeight } = this.#canvas;
    const [width, height] = [clientWidth, clientHeight].map((size) => Math.round(size * devicePixelRatio));
    if (this.#canvas.width !== width || this.#canvas.height !== height) Object.assign(this.#canvas, { width, height });
    this.#pen.setTransform(devicePixelRatio, 0, 0, devicePixelRatio, 0, 0);
    this.#pen.clearRect(0, 0, clientWidth, clientHeight);
    this.#middle = [clientWidth / 2, clientHeight / 2];
    this.#centre = this.zoomed ? this.self : [0, 0];
    this.#pixelsPerMetre = Math.min(clientWidth, clientHeight) / (this.zoomed ? CLOSE_VIEW_METRES : 2 * this.#setup.halfWidth + 1);
  }

  #drawFloor() {
    const edge = this.#setup.halfWidth;
    this.#box([-edge, -edge, edge, edge], "floor");
    for (let at = -edge; at <= edge; at += GRID_METRES) {
      this.#line([at, -edge], [at, edge], "grid", 1);
      this.#line([-edge, at], [edge, at], "grid", 1);
    }
    for (const wall of this.#setup.walls) this.#box(wall, "wall");
  }

  #drawTracers() {
    for (const { impact, at } of this.tracers) {
      const mine = impact.shooter === this.#setup.name;
      const colour = impact.predicted ? "seen" : impact.hit ? "judged" : "quiet";
      this.#pen.globalAlpha = Math.max(0, 1 - (performance.now() - at) / TRACER_MS) * (mine ? 1 : 0.45);
      this.#line(impact.from, impact.to, colour, mine ? 1.5 : 1);
      this.#disc(impact.to, impact.hit ? 4 : 2, colour);
    }
  }

  /** @param {Figure} figure */
  #drawFigure(figure) {
    const radius = this.#setup.radius * this.#pixelsPerMetre;
    const [x, y] = this.#screen(figure.at);
    this.#disc(figure.at, radius, this.#colourOf(figure));
    this.#pen.font = "12px system-ui, sans-serif";
    this.#pen.textAlign = "center";
    this.#pen.fillText(figure.name, x, y - radius - 6);
  }

  /** @param {Figure} ghost @param {Frame} frame */
  #drawGhost(ghost, frame) {
    const drawn = frame.figures?.find((figure) => figure.name === ghost.name);
    if (drawn) this.#line(drawn.at, ghost.at, "quiet", 1);
    this.#pen.strokeStyle = this.#colour("ghost");
    this.#pen.lineWidth = 1.5;
    this.#pen.setLineDash([3, 2]);
    this.#pen.beginPath();
    this.#pen.arc(...this.#screen(ghost.at), this.#setup.radius * this.#pixelsPerMetre, 0, 2 * Math.PI);
    this.#pen.stroke();
    this.#pen.setLineDash([]);
  }

  /** @param {Point} at @param {number} pixels @param {string} colour */
  #disc(at, pixels, colour) {
    this.#pen.fillStyle = this.#colour(colour);
    this.#pen.beginPath();
    this.#pen.arc(...this.#screen(at), pixels, 0, 2 * Math.PI);
    this.#pen.fill();
  }

  /** @param {Point} from @param {Point} to @param {string} colour @param {number} pixels */
  #line(from, to, colour, pixels) {
    this.#pen.strokeStyle = this.#colour(colour);
    this.#pen.lineWidth = pixels;
    this.#pen.beginPath();
    this.#pen.moveTo(...this.#screen(from));
    this.#pen.lineTo(...this.#screen(to));
    this.#pen.stroke();
  }

  /** @param {[number, number, number, number]} box @param {string} colour */
  #box([west, south, east, north], colour) {
    this.#pen.fillStyle = this.#colour(colour);
    this.#pen.fillRect(...this.#screen([west, north]), (east - west) * this.#pixelsPerMetre, (north - south) * this.#pixelsPerMetre);
  }

  /** @param {Point} point @returns {Point} CSS pixels from the canvas's top left. */
  #screen([east, north]) {
    return [
      this.#middle[0] + (east - this.#centre[0]) * this.#pixelsPerMetre,
      this.#middle[1] - (north - this.#centre[1]) * this.#pixelsPerMetre,
    ];
  }

  /** @param {Figure} figure @returns {string} */
  #colourOf(figure) {
    return figure.name === this.#setup.name ? "you" : "other";
  }

  /** @param {string} name A variable of the style sheet. @returns {string} */
  #colour(name) {
    return (this.#colours[name] ??= getComputedStyle(this.#canvas).getPropertyValue(`--${name}`));
  }
}
