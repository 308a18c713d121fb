/** Exports pictures with darktable, on the platform of a home. */
import { readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { assert } from "../support/errors.js";
import type { Home } from "./homes.js";

const [BYTE, ASCII, SHORT, LONG, FRACTION] = [1, 2, 3, 4, 10];
const DATA_OFFSET = 1024;

/** A DNG file: one directory of TIFF tags, and 14-bit samples in a Bayer pattern. */
function rawPicture(width: number, height: number): Buffer {
  const text = (words: string) => Buffer.from(`${words}\0`);
  const matrix = [0.7, -0.1, -0.1, -0.4, 1.2, 0.2, -0.1, 0.2, 0.6].flatMap((value) => [Math.round(10 * value), 10]);
  // biome-ignore format: a table
  const tags: [tag: number, type: number, values: ArrayBufferView & { length: number }][] = [
    [254, LONG, Uint32Array.of(0)], [256, LONG, Uint32Array.of(width)], [257, LONG, Uint32Array.of(height)],
    [258, SHORT, Uint16Array.of(16)], [259, SHORT, Uint16Array.of(1)], [262, SHORT, Uint16Array.of(32803)],
    [271, ASCII, text("glasscl")], [272, ASCII, text("benchmark")], [273, LONG, Uint32Array.of(DATA_OFFSET)],
    [277, SHORT, Uint16Array.of(1)], [278, LONG, Uint32Array.of(height)], [279, LONG, Uint32Array.of(2 * width * height)],
    [33421, SHORT, Uint16Array.of(2, 2)], [33422, BYTE, Uint8Array.of(0, 1, 1, 2)],
    [50706, BYTE, Uint8Array.of(1, 4, 0, 0)], [50708, ASCII, text("glasscl benchmark")], [50717, LONG, Uint32Array.of(16383)],
    [50721, FRACTION, Int32Array.from(matrix)], [50728, FRACTION, Int32Array.of(6, 10, 10, 10, 7, 10)], [50778, SHORT, Uint16Array.of(21)],
  ];
  const file = Buffer.alloc(DATA_OFFSET + 2 * width * height);
  file.write("II*\0\x08\0\0\0", "latin1");
  file.writeUint16LE(tags.length, 8);
  let spare = 14 + 12 * tags.length;
  for (const [index, [tag, type, values]] of tags.entries()) {
    const [entry, bytes] = [10 + 12 * index, new Uint8Array(values.buffer, values.byteOffset, values.byteLength)];
    file.writeUint16LE(tag, entry);
    file.writeUint16LE(type, entry + 2);
    file.writeUint32LE(type === FRACTION ? values.length / 2 : values.length, entry + 4);
    file.writeUint32LE(bytes.length > 4 ? spare : 0, entry + 8);
    file.set(bytes, bytes.length > 4 ? spare : entry + 8);
    if (bytes.length > 4) spare += bytes.length;
  }
  for (let y = 0; y < height; y++) {
    for (let x = 0; x < width; x++) {
      const colour = (x & 1) + (y & 1);
      const light = colour === 0 ? x / width : colour === 2 ? y / height : 0.5 + 0.4 * Math.sin((x * y) / (5 * width));
      file.writeUint16LE(Math.round(500 + 6000 * light), DATA_OFFSET + 2 * (y * width + x));
    }
  }
  return file;
}

/** Gives a way to export a made-up photograph. It is a raw file, so the whole default pipeline runs. */
export function openDarktable(home: Home, width: number, height: number) {
  writeFileSync(join(home.folder, "in.dng"), rawPicture(width, height));
  return openPicture(home, "in.dng");
}

/** darktable ignores a CPU device until its settings say otherwise, so this exports once to have the device listed. */
export function openPicture(home: Home, picture: string, flags: string[] = []) {
  const [settings, exported] = [join(home.folder, "darktablerc"), join(home.folder, "out.pfm")];
  const core = ["--core", "--configdir", home.folder, "--cachedir", join(home.folder, "kernels")];
  const exportPicture = () => {
    const words = [picture, "out.pfm", ...flags, ...core, "-d", "opencl", "-d", "perf", "--conf", "opencl=true"];
    const { output, seconds } = home.run("darktable-cli", words);
    const bytes = readFileSync(exported);
    rmSync(exported);
    const [, width, height] = /^PF\n(\d+) (\d+)/.exec(bytes.toString("latin1", 0, 32)) ?? [];
    assert(width && height, "darktable wrote a PFM file");
    const pixels = new Float32Array(Uint8Array.from(bytes.subarray(-12 * Number(width) * Number(height))).buffer);
    return { output, seconds, pixels };
  };
  exportPicture();
  // The eighth field disables the device. The ninth is its benchmark's time, which darktable would measure.
  const disabled = /^(cldevice_v4_\w+=(?:\S+ ){7})1 \S+/m;
  writeFileSync(
    settings,
    readFileSync(settings, "utf8").replace(disabled, (_, kept) => `${kept}0 0.01`),
  );
  return exportPicture;
}
