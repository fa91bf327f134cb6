// Text that lasts as long as the browser tab. Its storage may be full or switched off, and pages work without it.

/** @param {string} key */
export function recall(key) {
  try {
    return sessionStorage.getItem(key);
  } catch {
    return null;
  }
}

/** @param {string} key @param {string} text */
export function remember(key, text) {
  try {
    sessionStorage.setItem(key, text);
  } catch {
    // It is forgotten at the next reload.
  }
}
