// Drawing that the timeline and the replay share. Lengths are CSS pixels.

/** @typedef {{pen: CanvasRenderingContext2D, width: number, height: number, colour: (name: string) => string}} Surface */

/** Clears a canvas and fits it to its element. @param {HTMLCanvasElement} canvas @returns {Surface} */
function surfaceOf(canvas) {
  const width = canvas.clientWidth, height = canvas.clientHeight, theme = getComputedStyle(canvas);
  canvas.width = Math.round(width * devicePixelRatio);
  canvas.height = Math.round(height * devicePixelRatio);
  const pen = /** @type {CanvasRenderingContext2D} */ (canvas.getContext('2d'));
  pen.scale(devicePixelRatio, devicePixelRatio);
  pen.font = '12px ' + theme.fontFamily;
  pen.textBaseline = 'middle';
  pen.lineJoin = pen.lineCap = 'round';
  return {pen, width, height, colour: name => theme.getPropertyValue('--' + name)};
}

/** Returns the name of a method's colour, as in the static charts. @param {Method} method */
function colourOf(method) {
  return 's' + method.style % 8;
}

/** @param {Surface} surface @param {Payload} report @param {Method} method @param {number[]} at @param {number} radius */
function drawMark({pen, colour}, report, method, [x, y], radius) {
  const shape = report.shapes[method.style % report.shapes.length];
  pen.beginPath();
  for (let i = 0; i < shape.corners; i++) {
    const angle = 2 * Math.PI * (shape.turn + i / shape.corners), r = radius * shape.size * (i % 2 ? shape.dent : 1);
    pen.lineTo(x + r * Math.sin(angle), y - r * Math.cos(angle));
  }
  pen.fillStyle = colour(colourOf(method));
  pen.fill();
}

/**
 * Strokes a line through the points; a null lifts the pen.
 * @param {Surface} surface @param {(number[] | null)[]} points @param {string} colourName
 * @param {{width?: number, opacity?: number, dash?: number[]}} [look]
 */
function drawLine({pen, colour}, points, colourName, {width = 1, opacity = 1, dash = []} = {}) {
  pen.save();
  Object.assign(pen, {strokeStyle: colour(colourName), lineWidth: width, globalAlpha: opacity});
  pen.setLineDash(dash);
  pen.beginPath();
  points.forEach((point, i) => {
    if (!point) return;
    if (!points[i - 1]) pen.moveTo(point[0] - 0.01, point[1]); // so that a lone point shows
    pen.lineTo(point[0], point[1]);
  });
  pen.stroke();
  pen.restore();
}

/** @param {Surface} surface @param {number[]} box x, y, width, height @param {string} colourName @param {number} opacity */
function drawBox({pen, colour}, [x, y, width, height], colourName, opacity) {
  pen.globalAlpha = opacity;
  pen.fillStyle = colour(colourName);
  pen.fillRect(x, y, width, height);
  pen.globalAlpha = 1;
}

/** Returns the text's width. @param {Surface} surface @param {string} text @param {number[]} at @param {string} colourName @param {CanvasTextAlign} [align] */
function drawText({pen, colour}, text, [x, y], colourName, align = 'left') {
  pen.fillStyle = colour(colourName);
  pen.textAlign = align;
  pen.fillText(text, x, y);
  return pen.measureText(text).width;
}

/** Returns the smallest of 1, 2 and 5 times a power of ten that is at least size. @param {number} size */
function roundStep(size) {
  const power = 10 ** Math.floor(Math.log10(size));
  return power * ([1, 2, 5].find(factor => factor * power >= size) ?? 10);
}

/** Returns the multiples of step from low to high. @param {number} low @param {number} high @param {number} step */
function multiples(low, high, step) {
  const first = Math.ceil(low / step), count = clamp(Math.floor(high / step) - first + 1, 0, 200);
  return Array.from({length: count}, (_, i) => (first + i) * step);
}

/** Writes a multiple of step with the decimals that step needs. @param {number} value @param {number} step */
function tickText(value, step) {
  return step >= 1e5 && value ? value.toExponential(0) : value.toFixed(clamp(Math.ceil(-Math.log10(step) - 1e-9), 0, 9));
}
