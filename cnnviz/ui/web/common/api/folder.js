// Sending a folder to the server.

/** @param {File[]} files */
export const folderName = (files) => files[0].webkitRelativePath.split("/")[0];

/** One request for them all: a line that lists the files, and then their bytes. @param {File[]} files */
export function packed(files) {
  const listing = JSON.stringify(files.map((file) => [file.webkitRelativePath.toWellFormed(), file.size]));
  return new Blob([listing, "\n", ...files]);
}
