// What was dropped or chosen, as a list of { name, file }, where a name has its folders.

const byName = (picks) => picks.sort((one, other) => (one.name < other.name ? -1 : 1));

export const chosenFiles = (input) =>
  byName([...input.files].map((file) => ({ name: file.webkitRelativePath || file.name, file })));

/** Call it within the drop event, after which the browser takes the items back. */
export async function droppedFiles({ items }) {
  const found = [...items].filter(({ kind }) => kind === "file").map((item) => {
    const [entry, file] = [item.webkitGetAsEntry(), item.getAsFile()];
    return entry?.isDirectory ? filesIn(entry) : [{ name: file.name, file }];
  });
  return byName((await Promise.all(found)).flat());
}

async function filesIn(entry) {
  const answer = (target, method) => new Promise((resolve, reject) => target[method](resolve, reject));
  if (entry.isFile) return [{ name: entry.fullPath.slice(1), file: await answer(entry, "file") }];
  const [reader, entries] = [entry.createReader(), []];
  // A reader gives 100 at a time.
  for (let some; (some = await answer(reader, "readEntries")).length; ) entries.push(...some);
  return (await Promise.all(entries.map(filesIn))).flat();
}
