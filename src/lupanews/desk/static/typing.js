// Asking as someone types.

const PAUSE_MS = 150;

/**
 * Return a function to call at each keystroke. `ask` runs soon after, also while the typing goes
 * on, but never twice at once: answers can't overtake each other, and a slow server gets no queue.
 */
export function paced(ask) {
  let running = false;
  let wanted = false;
  return async () => {
    wanted = true;
    if (running) return;
    running = true;
    try {
      while (wanted) {
        await new Promise((resolve) => setTimeout(resolve, PAUSE_MS));
        wanted = false;
        await ask();
      }
    } finally {
      running = false;
    }
  };
}
