// Changes that need a second look: correcting, retracting and forgetting.

import { change, post, session } from "./api.js";
import { fill, h } from "./dom.js";
import { counted } from "./format.js";
import { button, field, form, notify, paged, slices } from "./parts.js";
import { recordRow, said } from "./records.js";

export function correctButton(fact, onDone) {
  return writing("Correct", () => {
    const input = h("input", { required: true, maxlength: 500, dir: "auto", value: fact.text });
    const content = [
      h("blockquote", said(fact.text)),
      field("What is right?", input),
      h("p.hint", "Write it in the user's voice, or give just the right value. The old fact is kept as history."),
    ];
    ask("Correct this fact", content, "Save", "primary", async () => {
      await change("correct", { fact_id: fact.id, text: input.value });
      return "Corrected. Recall uses the new fact from now on.";
    }).then((done) => done && onDone());
    input.select();
  });
}

export function retractButton(fact, onDone) {
  return writing("Retract", async () => {
    const content = [
      h("blockquote", said(fact.text)),
      h("p.hint", "It is marked as never true, and what it replaced holds again. Nothing is erased."),
    ];
    const done = await ask("Retract this fact?", content, "Retract", "primary", async () => {
      await change("retract", { fact_id: fact.id });
      return "Retracted.";
    });
    if (done) onDone();
  });
}

export function forgetButton(conditions, onDone) {
  return writing("Forget", async () => (await forget(conditions)) && onDone());
}

/** Show what would be erased and ask. Resolves to whether it was erased. */
export async function forget(conditions) {
  const { user } = session;
  const rehearsal = await post("forget", { ...conditions, dry_run: true });
  if (user !== session.user) return false;
  if (!rehearsal.message_ids.length && !rehearsal.memory_ids.length) {
    notify("Nothing matches, so there is nothing to forget.");
    return false;
  }
  const content = [
    h("p", `This erases ${extent(rehearsal)}. It cannot be undone.`),
    h("div.preview", await paged(slices(rehearsal.preview), recordRow)),
    rehearsal.related_ids.length > 0 &&
      h("p.hint", `It leaves ${counted(rehearsal.related_ids.length, "memory", "memories")} that may be related.`),
  ];
  return ask("Forget for good?", content, "Erase", "danger", async () => {
    const receipt = await change("forget", conditions);
    return [`Erased ${extent(receipt)}.`, ...Object.values(receipt.pending)].join(" ");
  });
}

function extent(receipt) {
  const threads = receipt.deleted_threads.length + receipt.blanked_threads.length;
  const parts = [
    counted(receipt.message_ids.length, "message"),
    counted(receipt.memory_ids.length, "memory", "memories"),
    threads > 0 && `the copies in ${counted(threads, "agent thread")}`,
    receipt.items > 0 && counted(receipt.items, "stored item"),
  ];
  return new Intl.ListFormat("en-GB").format(parts.filter(Boolean));
}

const writing = (label, action) => session.writes && button(label, action);

/** Open a dialog that runs `action` when it is accepted, and stays open if that fails. Resolves to whether it ran. */
function ask(title, content, verb, look, action) {
  const problem = h("div");
  const accept = h(`button.${look}`, { type: "submit" }, verb);
  const cancel = button("Cancel", () => dialog.close(), "outline");
  const dialog = h(
    "dialog",
    { "aria-label": title },
    form("form", run, h("h2", title), content, problem, h("div.buttons", cancel, accept)),
  );
  let running = Promise.resolve(false);

  function run() {
    accept.disabled = cancel.disabled = true;
    running = action().then(
      (message) => {
        notify(message);
        dialog.close();
        return true;
      },
      (error) => {
        fill(problem, h("p.failure", { role: "alert" }, error.message));
        accept.disabled = cancel.disabled = false;
        return false;
      },
    );
  }

  document.body.append(dialog);
  dialog.showModal();
  return new Promise((resolve) =>
    dialog.addEventListener("close", () => {
      dialog.remove();
      resolve(running);
    }),
  );
}
