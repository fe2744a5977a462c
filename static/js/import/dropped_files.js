// What was dropped or chosen, as a list of { name, file }, where a name has its folders.

const byName = (picks) => picks.sort((one, other) => (one.name < other.name ? -1 : 1));

export const chosenFiles = (input) =>
  byName([...input.files].map((file) => ({ name: file.webkitRelativePath || file.name, file })));

/** Call it within the drop event, after which the browser takes the items back. */
export async function droppedFiles({ items }) {
  const tops = [...items].filter(({ kind }) => kind === "file").map((item) => [item.webkitGetAsEntry(), item.getAsFile()]);
  const found = tops.map(([entry, file]) => (entry?.isDirectory ? filesIn(entry) : [{ name: file.name, file }]));
  return byName((await Promise.all(found)).flat());
}

async function filesIn(entry) {
  const answer = (target, method) => new Promise((resolve, reject) => target[method](resolve, reject));
  if (entry.isFile) return [{ name: entry.fullPath.slice(1), file: await answer(entry, "file") }];
  const [reader, entries] = [entry.createReader(), []];
  for (let some; (some = await answer(reader, "readEntries")).length; ) entries.push(...some); // It gives 100 at a time.
  return (await Promise.all(entries.map(filesIn))).flat();
}
