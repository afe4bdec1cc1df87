// The message that a person is writing. It outlives a reload or a visit to a card, in this tab alone.
//
// Its id changes with its content and with nothing else: the same message sent twice, by a double click or after an
// answer that was lost, runs once, and an edited one is never taken for its earlier self. An agent's draft keeps its id.

const blank = () => ({ id: crypto.randomUUID(), text: "", chips: [] });

function attach(form) {
  const { text, message: id } = form.elements;
  const chips = form.querySelector(".selections");
  const replacing = document.getElementById("replacing");
  const shelf = `interlock-message ${location.pathname}`;
  let message = JSON.parse(sessionStorage[shelf] ?? "null") ?? blank();

  function keep() {
    id.value = message.draft ?? message.id;
    try {
      sessionStorage[shelf] = JSON.stringify(message);
    } catch {
      sessionStorage.removeItem(shelf); // it is full: better nothing than an older text
    }
  }

  function chipOf({ value, name, kind }) {
    const chip = document.getElementById(`chip-${kind}`).content.firstElementChild.cloneNode(true);
    chip.querySelector("bdi").textContent = name;
    chip.querySelector("input").value = value;
    chip.querySelector("button").setAttribute("aria-label", `Unselect ${name}`);
    chip.querySelector("button").addEventListener("click", () => change({ chips: message.chips.filter((each) => each.value !== value) }));
    return chip;
  }

  function show() {
    text.value = message.text;
    replacing.hidden = !message.draft;
    chips.replaceChildren(...message.chips.map(chipOf));
    keep();
  }

  function change(parts) {
    message = { ...message, ...parts, id: crypto.randomUUID() };
    show();
    text.focus();
  }

  text.addEventListener("input", () => {
    message = { ...message, id: crypto.randomUUID(), text: text.value };
    keep();
  });

  replacing.querySelector("button").addEventListener("click", () => change({ draft: undefined }));

  // On a touch screen, Enter is the only way to start a line.
  text.addEventListener("keydown", (event) => {
    if (event.key !== "Enter" || event.shiftKey || event.isComposing || matchMedia("(pointer: coarse)").matches) return;
    event.preventDefault();
    if (text.value.trim()) form.requestSubmit();
  });

  // What is typed while a message is on its way would be cleared with it.
  form.addEventListener("htmx:before:request", () => (text.readOnly = true));
  form.addEventListener("htmx:finally:request", () => (text.readOnly = false));
  form.addEventListener("reset", (event) => {
    event.preventDefault();
    change({ ...blank(), draft: undefined });
  });

  show();
  const has = (value) => message.chips.some((chip) => chip.value === value);
  return {
    has,
    select: (chip) => change(has(chip.value) ? {} : { chips: [...message.chips, chip] }),
    load(composition) {
      const typed = message.text.trim() && message.text !== composition.text;
      if (!typed || confirm("Replace what you have typed?")) change({ draft: undefined, ...composition });
    },
  };
}

const form = document.getElementById("message-form");

// composer is null on a page that takes no message.
export const composer = form && attach(form);
