// Buttons that save a whole result. The browser fetches the file itself, straight to disk.
import { html } from "./dom.js";
import * as format from "./format.js";
import { ask } from "./server.js";

const FORMATS = { csv: "CSV", jsonl: "JSON Lines" };

export class Downloads {
  #offered = null;
  #preparing = null;
  #note = html("span", { role: "status" });
  #cancel = html("button", { hidden: "" }, "Cancel");
  #buttons = Object.entries(FORMATS).map(([name, label]) => {
    const button = html("button", { "aria-label": `Download as ${label}` }, label);
    button.addEventListener("click", () => this.#start(name));
    return button;
  });

  element = html("span", { class: "downloads", hidden: "" },
    html("span", { class: "muted" }, "Download"), this.#buttons, this.#cancel, this.#note);

  constructor() {
    this.#cancel.addEventListener("click", () => {
      this.#preparing.abort();
      this.#buttons[0].focus();
    });
  }

  // With no question there is nothing to download.
  offer(question, name) {
    this.#offered = { question, name };
    this.element.hidden = !question;
    if (!this.#preparing) this.#say("");
  }

  #say(text, colour = "muted") {
    this.#note.textContent = text;
    this.#note.className = colour;
    this.#cancel.hidden = !this.#preparing;
  }

  async #start(extension) {
    if (this.#preparing) return;
    const { question, name } = this.#offered;
    const { signal } = (this.#preparing = new AbortController());
    this.#say("Preparing…");
    const answer = await ask("download", { ...question, format: extension }, signal)
      .catch((error) => error);
    this.#preparing = null;
    if (answer instanceof Error) {
      this.#say(signal.aborted ? "" : format.sentence(answer.message), "bad");
      return;
    }
    this.#say("");
    html("a", { href: `api/download?${answer.ticket}`, download: `${name}.${extension}` }).click();
  }
}
