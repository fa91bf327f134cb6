// Where the page is running: in the app, or in a notebook's cell.

/** In a cell there is no server and no other page, and each request wakes the kernel. */
export const inNotebook = document.documentElement.hasAttribute("data-notebook");
