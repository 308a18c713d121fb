/** The main module of the private process that native/stub.c starts for a host program. */
import { pathToFileURL } from "node:url";
import { startCompiler } from "../compiler/service/scheduler.js";
import type { ObserverModule } from "../runtime/observer.js";
import { GlassclError, InputError } from "../support/errors.js";
import { libc } from "../support/libc.js";

async function main([version, address, bytes]: string[]): Promise<void> {
  // Nearly every host builds a program next, and the compiler can start while the rest of this process loads.
  startCompiler();
  const [{ describeDevice }, { Heap }, { Host }, layout, { serve }, { openSession }, { resolveOptions }] =
    await Promise.all([
      import("./device-description.js"),
      import("./link/heap.js"),
      import("./link/host.js"),
      import("./link/layout.js"),
      import("./serve.js"),
      import("./session.js"),
      import("../support/options.js"),
    ]);
  if (version !== layout.LAYOUT_VERSION) {
    throw new InputError("the installed driver is from another release; run `glasscl icd --install` again");
  }
  const options = resolveOptions();
  if (options.check) await import("../tools/check/option.js");
  const host = new Host(Number(address), Number(bytes));
  const device = describeDevice(options);
  const heap = new Heap(host.address + layout.SHARED.heap, host.address + host.bytes, device.globalBytes);
  const tool: ObserverModule | undefined = options.observer && (await import(pathToFileURL(options.observer).href));
  const observer = (await tool?.default(options)) ?? {};
  if (tool) host.holdAtExit();
  openSession({ host, heap, options, device, observer });
  await serve();
  await observer.end?.();
}

/** Node's own way out would put the host's terminal back as it was when this process started. */
function exit(status: number): void {
  process.on("exit", libc.exitAtOnce);
  process.exit(status);
}

main(process.argv.slice(2)).then(
  () => exit(0),
  (error) => {
    if (!(error instanceof GlassclError)) throw error;
    console.error(`glasscl: ${error.message}`);
    exit(error.exitStatus);
  },
);
