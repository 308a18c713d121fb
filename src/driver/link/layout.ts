/** The byte offsets of native/channel.h, and of what follows it in the shared memory. */

/** An installed stub outlives upgrades, so raise this with any change to native/channel.h. */
export const LAYOUT_VERSION = "1";

export const [MOVER, NOTIFIER] = [0, 1];
export const MEMORY_DESCRIPTOR = 4;

export const HINT_BYTES = 256;
export const ACTION_BYTES = 80;
export const WILL_ACTIONS = 8192;

export const CHANNEL_BYTES = 65536;
export const CHANNEL = {
  entry: 12,
  hintCount: 16,
  actionCount: 20,
  finished: 24,
  result: 32,
  arguments: 40,
  hints: 152,
  hinted: 216,
  actions: 1240,
  data: 4096,
};
export const DATA_BYTES = CHANNEL_BYTES - CHANNEL.data;

export const SHARED = {
  hostGone: 12,
  watched: 16,
  dispatch: 24,
  copy: 32,
  stringLength: 40,
  currentFolder: 48,
  print: 56,
  channels: CHANNEL_BYTES,
  will: 257 * CHANNEL_BYTES,
  /** What the host knows as an object is a word here that points to the dispatch table. */
  handles: 32 * 2 ** 20,
  heap: 128 * 2 ** 20,
};
