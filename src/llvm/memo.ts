/** Remembers facts about types and constants. They never change, and their addresses are reused only after a context dies. */
const memos: Map<unknown, unknown>[] = [];

export function remembered<Key extends number, Fact>(find: (key: Key) => Fact): (key: Key) => Fact {
  const memo = new Map<Key, Fact>();
  memos.push(memo);
  return (key) => {
    let fact = memo.get(key);
    if (fact === undefined) {
      fact = find(key);
      memo.set(key, fact);
    }
    return fact;
  };
}

export function forgetAll(): void {
  for (const memo of memos) memo.clear();
}
