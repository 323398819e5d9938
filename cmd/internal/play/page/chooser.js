/** @import {Choice} from "./messages.js" */

/** A list of named choices, with a text field for anything else. */
export class Chooser {
  #choices;
  #choose;
  #list;
  #field;
  #help;
  #hint;

  /**
   * @param {HTMLElement} form
   * @param {Choice[]} choices
   * @param {(text: string) => void} choose
   * @param {string} hint The help for text that names no choice.
   */
  constructor(form, choices, choose, hint = "") {
    this.#choices = choices;
    this.#choose = choose;
    this.#hint = hint;
    this.#list = /** @type {HTMLSelectElement} */ (form.querySelector("select"));
    this.#field = /** @type {HTMLInputElement} */ (form.querySelector("input"));
    this.#help = /** @type {HTMLElement} */ (form.querySelector("p"));

    const custom = Object.assign(new Option("custom", ""), { hidden: true });
    this.#list.append(...choices.map((choice) => new Option(choice.name)), custom);
    form.hidden = choices.length === 0;

    // Each gives the keys back to the game when it is done.
    this.#list.addEventListener("change", () => {
      choose(this.#list.value);
      this.#list.blur();
    });
    form.addEventListener("submit", (event) => {
      event.preventDefault();
      choose(this.#field.value);
      this.#field.blur();
    });
  }

  /** @param {string} text What is in force. */
  show(text) {
    const choice = this.#choices.find(({ name }) => name === text.split(":")[0]);
    this.#list.value = choice?.name ?? "";
    this.#field.value = text;
    this.#help.textContent = choice?.help ?? this.#hint;
  }

  /** @param {1 | -1} direction */
  step(direction) {
    const at = this.#choices.findIndex(({ name }) => name === this.#list.value);
    const next = this.#choices.at((Math.max(at, direction < 0 ? 0 : -1) + direction) % this.#choices.length);
    if (next) this.#choose(next.name);
  }
}
