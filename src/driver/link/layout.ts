/** The byte offsets of native/channel.h, and of what follows it in the shared memory. */

/** An installed stub outlives upgrades, so raise this with any change to native/channel.h. */
export const LAYOUT_VERSION = "2";

export const [MOVER, NOTIFIER] = [0, 1];
export const MEMORY_DESCRIPTOR = 4;

export const ACTION_BYTES = 80;
export const WILL_ACTIONS = 8192;

export const POST_BYTES = 2 ** 18;
export const SPARES = 2048;

export const HANDLE_BYTES = 32;
export const HANDLES_BYTES = 95 * 2 ** 20;
export const HANDLE = { dispatch: 0, serial: 8, references: 16, kin: 20 };

export const REQUEST_BYTES = 1216;
export const REQUEST = { entry: 0, argumentCount: 1, bytes: 2, made: 4, time: 8, words: 16 };

export const CHANNEL_BYTES = 65536;
export const CHANNEL = {
  actionCount: 12,
  finished: 13,
  overflowed: 14,
  permit: 16,
  result: 24,
  request: 32,
  actions: 32 + REQUEST_BYTES,
  data: 4096,
};
export const DATA_BYTES = CHANNEL_BYTES - CHANNEL.data;

export const SHARED = {
  hostGone: 12,
  posted: 16,
  watched: 20,
  dispatch: 128,
  copy: 136,
  stringLength: 144,
  currentFolder: 152,
  print: 160,
  spares: 4096,
  channels: CHANNEL_BYTES,
  posts: 257 * CHANNEL_BYTES,
  will: 257 * CHANNEL_BYTES + POST_BYTES,
  handles: 32 * 2 ** 20,
  heap: 128 * 2 ** 20,
};
