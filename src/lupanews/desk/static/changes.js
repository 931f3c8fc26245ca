// Saying what has been changed, with a way back.

import { refresh } from "./address.js";
import * as api from "./api.js";
import { notify } from "./notices.js";
import { button } from "./parts.js";

const PENDING = " The lists will follow once a worker has caught up.";

export function announce(message, { change, settled }) {
  const action = change && undoButton(change, { class: "quiet" });
  notify(settled ? message : message + PENDING, { action });
}

export function undoButton(change, attributes) {
  async function undo() {
    const { settled } = await api.undo(change);
    announce("Undone.", { settled });
    refresh();
  }
  return button("Undo", undo, attributes);
}
