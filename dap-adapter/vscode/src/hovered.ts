// Finds the expression that a hover over a word stands for.

const NAME = /[A-Za-z_\u0080-\uffff][\w\u0080-\uffff]*/g;
const NAME_AT_END = new RegExp(`${NAME.source}$`);

/**
 * The start and end of the name at this column, with all that it is a field of, as in
 * `accounts[0].balance`. There is none for a function, nor for a field of something unnamed: on its
 * own, its name would be taken for a variable's.
 */
export function hoveredRange(line: string, column: number): [number, number] | undefined {
  const word = Array.from(line.matchAll(NAME)).find(
    ({ index, 0: name }) => index <= column && column <= index + name.length,
  );
  if (word === undefined) {
    return undefined;
  }
  const end = word.index + word[0].length;
  const start = line[end] === "(" ? undefined : chainStart(line, word.index);
  return start === undefined ? undefined : [start, end];
}

function chainStart(line: string, wordStart: number): number | undefined {
  const before = line.slice(0, wordStart);
  // Two dots make a range.
  if (!before.endsWith(".") || before.endsWith("..")) {
    return wordStart;
  }
  const owner = NAME_AT_END.exec(withoutIndices(before.slice(0, -1)));
  return owner === null ? undefined : chainStart(line, owner.index);
}

/** The text without the `[...]` that it ends in. */
function withoutIndices(text: string): string {
  let [end, depth] = [text.length, 0];
  while (end > 0 && (depth > 0 || text[end - 1] === "]")) {
    end -= 1;
    depth += Number(text[end] === "]") - Number(text[end] === "[");
  }
  return text.slice(0, end);
}
