/** Checks a host program, in its glasscl process: each launch, what it does with its buffers, and its commands' order. */
import type { DeviceKernel } from "../../../runtime/device-kernel.js";
import type { Extent } from "../../../runtime/launch.js";
import type { History, ObservedLaunch, ObservedTransfer } from "../../../runtime/observer.js";
import { readUint64 } from "../../../runtime/values.js";
import { present } from "../../../support/errors.js";
import { count } from "../../../support/terminal.js";
import type { Watcher } from "../../host/record.js";
import { Sources } from "../../sources.js";
import { CheckingDevice, type CheckSettings, type Client } from "../checking-device.js";
import { sideAt } from "../decode.js";
import { DEFAULT_CHECKS, type Finding, Findings, type Side } from "../finding.js";
import type { LaunchState } from "../launch-state.js";
import { CommandOrder, type Conflict, type Use } from "./command-order.js";
import { rowsOf, UnsetBuffers } from "./unset-buffers.js";

/** Says what a command is, given what it does to the bytes. */
type Label = { kernel?: string; describe(verb: string): Side };

const TRANSFERS: Record<ObservedTransfer["kind"], string> = {
  read: "a read by the host",
  write: "a write by the host",
  copy: "a copy",
  fill: "a fill",
  map: "a mapping",
  unmap: "the end of a mapping",
};

function describeConflict({ earlier, later }: Conflict<Label>): Finding {
  const [first, second] = [earlier, later].map(({ label, touch }) =>
    label.describe(touch.writes ? "writes" : "reads"),
  ) as [Side, Side];
  const bytes =
    Math.min(...[earlier, later].map(({ touch }) => touch.start + touch.bytes)) -
    Math.max(earlier.touch.start, later.touch.start);
  const places = [later, earlier].map(({ place }) => `command ${place.command} on queue ${place.queue}`).join(" and ");
  return {
    kind: "unordered",
    kernel: later.label.kernel ?? earlier.label.kernel,
    count: 1,
    ...second,
    message: `${second.message}, and no event or queue orders that`,
    other: { ...first, message: `against this: ${first.message}` },
    hint: `${places} share ${count(bytes, "byte")} or more; put the event of one in the other's wait list`,
  };
}

class HostChecker implements Watcher<Finding[]>, History, Client {
  readonly history = this;
  readonly #found = new Findings();
  readonly #unset: UnsetBuffers | undefined;
  readonly #order: CommandOrder<Label> | undefined;
  readonly #kernels = [new WeakMap<DeviceKernel, DeviceKernel>(), new WeakMap<DeviceKernel, DeviceKernel>()];
  #launch: ObservedLaunch | undefined;
  /** One for an in-order queue, and more for any other. With only one, no two commands can be unordered. */
  #streams = 0;

  constructor(private readonly settings: CheckSettings) {
    const checks = settings.checks ?? DEFAULT_CHECKS;
    // What the groups that are left out would have written is not known.
    if (checks.includes("uninitialized") && !settings.quick) this.#unset = new UnsetBuffers();
    if (checks.includes("order")) this.#order = new CommandOrder();
  }

  queueCreated(inOrder: boolean): void {
    this.#streams += inOrder ? 1 : 2;
  }

  enqueued: History["enqueued"] = (command) => this.#order?.enqueued(command);
  running: History["running"] = (event) => this.#order?.running(event);
  awaited: History["awaited"] = (event) => this.#order?.awaited(event);
  signalled: History["signalled"] = (event) => this.#order?.signalled(event);

  allocated(buffer: Extent): void {
    this.#unset?.allocated(buffer);
  }

  freed({ start, bytes }: Extent): void {
    this.#unset?.freed(start);
    this.#order?.forget(start, bytes);
  }

  refused(call: string, status: string): void {
    if (!this.settings.checks?.includes("api")) return;
    this.#found.add({ kind: "api", count: 1, message: `${call} failed with CL_${status}`, stack: [] });
  }

  transfer({ kind, from, to }: ObservedTransfer): void {
    const [read = [], written = []] = [from, to].map((area) => area && rowsOf(area));
    this.#unset?.written(written, read);
    const label: Label = { describe: (verb) => ({ message: `${TRANSFERS[kind]} ${verb} a buffer`, stack: [] }) };
    const touches = [read, written].flatMap((rows) => rows.map((row) => ({ ...row, writes: rows === written })));
    this.#use([{ label, touches }]);
  }

  launch(launch: ObservedLaunch) {
    const { program, kernel, arguments: block } = launch;
    const interior = block.slots.some(
      ({ parameter, extent }) =>
        parameter.kind === "buffer" && readUint64(block.view, parameter.offset) !== extent.start,
    );
    const kernels = present(this.#kernels[Number(interior)]);
    const checked =
      kernels.get(kernel) ??
      new CheckingDevice(program, this.settings, this, interior).kernel(kernel.signature, kernel.options);
    kernels.set(kernel, checked);
    this.#launch = launch;
    return checked.runSync(launch);
  }

  skipped({ arguments: { slots } }: ObservedLaunch): void {
    for (const { parameter, extent } of slots) {
      if (parameter.kind === "buffer" && parameter.written) this.#unset?.written([extent]);
    }
  }

  noteOf: Client["noteOf"] = ({ extent }, index) => ({
    access: this.#launch?.access[index],
    unset: this.#unset?.bitsOf(extent),
  });

  otherBuffers() {
    return present(this.#launch)
      .sharedVirtual()
      .map((extent) => ({ ...extent, name: "a shared allocation" }));
  }

  tracksAll(): boolean {
    return this.#order !== undefined && this.#streams > 1;
  }

  launched(findings: Finding[], state: LaunchState): void {
    for (const finding of findings) this.#found.add(finding);
    const { name: kernel, location } = state.code.kernel;
    const { program } = present(this.#launch);
    const uses: Use<Label>[] = [];
    for (const [id, object] of state.objects.entries()) {
      if (object.start === 0) continue;
      // An image may be a view of a buffer.
      if (object.imageSize && object.isWritten) this.#unset?.written([object]);
      else if (object.unset && object.isWritten) this.#unset?.review(object);
      const { name } = object;
      const describe = (verb: string) =>
        sideAt(new Sources(program), `kernel ${kernel} ${verb} "${name}"`, [{ ...location, function: kernel }]);
      if (this.#order) uses.push({ label: { kernel, describe }, touches: state.touches(id, this.tracksAll()) });
    }
    this.#use(uses);
  }

  end(): Finding[] {
    return this.#found.all;
  }

  #use(uses: Use<Label>[]): void {
    for (const conflict of this.#order?.used(uses) ?? []) this.#found.add(describeConflict(conflict));
  }
}

export const watch = (settings: CheckSettings): Watcher<Finding[]> => new HostChecker(settings);
