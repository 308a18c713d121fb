/** A kernel that needs more from the runtime than its arguments: printf, program-scope variables or a device queue. */

import { COMPACT_LIMIT, type ProgramArtifact, type ProgramVariables } from "../opencl/artifact.js";
import type { KernelSignature, Service } from "../opencl/signature.js";
import { KernelError, present } from "../support/errors.js";
import { excess, formatBytes, LIMITS } from "../support/limits.js";
import { entryOf } from "../support/maps.js";
import { flagOf, type ResolvedOptions } from "../support/options.js";
import { CPU } from "./cpu/cpu-device.js";
import type { Device } from "./device.js";
import { DeviceKernel, type RunOptions, type RunReport } from "./device-kernel.js";
import { DeviceLog } from "./device-log.js";
import { type Children, type Command, DeviceQueue } from "./device-queue.js";
import { isCompact, overSeries } from "./facts.js";
import { GeometryResolver, type GroupRules } from "./geometry.js";
import { ArgumentBlock, type Launch, type Member } from "./launch.js";
import { addressOf, allocate } from "./memory.js";
import { printRecords } from "./printf.js";
import { writeUint64 } from "./values.js";

/** What the kernels of one program share. */
export interface Server {
  artifact: ProgramArtifact;
  device: Device;
  groupRules: GroupRules;
  variables: ArrayBuffer | undefined;
  print(output: Buffer): void;
}

export function initialiseVariables({ size, contents, addresses }: ProgramVariables): ArrayBuffer {
  const memory = allocate(size, { alignment: 4096 });
  for (const { at, bytes } of contents) new Uint8Array(memory).set(bytes, at);
  for (const { at, of } of addresses) writeUint64(new DataView(memory), at, addressOf(memory) + of);
  return memory;
}

/** One launch of the host's or of a child's, for a caller to run with or without waiting. */
interface Step {
  kernel: DeviceKernel;
  launch: Launch;
  timeout: number | undefined;
}

export class ServedKernel extends DeviceKernel {
  readonly #children = new Map<KernelSignature, { kernel: DeviceKernel; geometries: GeometryResolver }>();

  constructor(
    readonly server: Server,
    signature: KernelSignature,
    options: ResolvedOptions,
    device = server.device,
  ) {
    super(server.artifact.bitcode, signature, options, device);
  }

  override runSync(first: Launch, limit = this.options.timeout): RunReport {
    const steps = this.#steps(first, limit);
    try {
      for (let step = steps.next(); ; ) {
        if (step.done) return step.value;
        const { kernel, launch, timeout } = step.value;
        step = steps.next(kernel === this ? super.runSync(launch, timeout) : kernel.runSync(launch, timeout));
      }
    } catch (error) {
      steps.throw(error);
      throw error;
    }
  }

  override async run(
    ...[first, { timeout: limit = this.options.timeout, signal }, until]: Parameters<DeviceKernel["run"]>
  ) {
    const steps = this.#steps(first, limit);
    try {
      for (let step = steps.next(); ; ) {
        if (step.done) return step.value;
        const { kernel, launch, timeout } = step.value;
        if (signal?.aborted)
          throw new KernelError(`kernel ${this.signature.name} was aborted`, { cause: signal.reason });
        const options: RunOptions = { timeout, signal };
        step = steps.next(
          await (kernel === this ? super.run(launch, options, until) : kernel.run(launch, options, until)),
        );
      }
    } catch (error) {
      steps.throw(error);
      throw error;
    }
  }

  override async waitForCompiler(): Promise<void> {
    await super.waitForCompiler();
    for (const { kernel } of this.#children.values()) await kernel.waitForCompiler();
  }

  override dispose(): void {
    super.dispose();
    for (const { kernel } of this.#children.values()) kernel.dispose();
  }

  /** Yields the launch and then all its descendants. The report is the first one's, with the time of them all. */
  *#steps(launch: Launch, timeout: number | undefined): Generator<Step, RunReport, RunReport> {
    const { name, services = {} } = this.signature;
    using log = services.queue === undefined ? undefined : DeviceLog.take(LIMITS.deviceQueueBytes);
    const report = yield* this.#serve({ kernel: this, launch, timeout }, log);
    if (!log) return report;

    // Output keeps the order of the launches, and a device that wraps the CPU sees each launch by itself.
    const mayJoin = (index: number) =>
      this.device === CPU && this.server.artifact.blocks[index]?.services?.printf === undefined;
    const queue = new DeviceQueue(name, mayJoin);
    const end = (command: Command) => {
      const { records } = log;
      queue.end(command, records);
      const problem = excess("deviceCommands", queue.held, "commands and events in hand");
      if (problem) throw new KernelError(`kernel ${name} and its children have ${problem}`);
      if (records.length > 0) log.clear();
    };
    end(queue.root);
    report.children = [];
    const deadline = timeout && performance.now() / 1000 + timeout - report.seconds;
    for (let command = queue.next(); command; command = queue.next()) {
      const left = deadline && deadline - performance.now() / 1000;
      if (left !== undefined && left <= 0)
        throw new KernelError(`kernel ${name} and its children timed out after ${timeout} s`);
      const step = this.#prepare(command.children, isCompact(launch), left);
      const child = step.kernel.signature.services ? yield* this.#serve(step, log) : yield step;
      report.seconds += child.seconds;
      report.settled &&= child.settled;
      const known = report.children.find(({ artifact }) => artifact === child.artifact);
      if (known) known.seconds += child.seconds;
      else report.children.push(child);
      end(command);
    }
    if (queue.root.open > 0)
      throw new KernelError(`kernel ${name} enqueued work that waits for an event that is never set`);
    return report;
  }

  /** What a launch printed comes out even if it then faults. */
  *#serve(step: Step, queue: DeviceLog | undefined): Generator<Step, RunReport, RunReport> {
    const { server, options } = this;
    const { name, services = {} } = step.kernel.signature;
    using printed = services.printf === undefined ? undefined : DeviceLog.take(options.printfBuffer);
    const addresses: Partial<Record<Service, number>> = {
      printf: printed?.address,
      queue: queue?.address,
      variables: server.variables && addressOf(server.variables),
    };
    for (const [service, offset] of Object.entries(services)) {
      writeUint64(step.launch.arguments.view, offset, present(addresses[service as Service]));
    }
    try {
      return yield step;
    } finally {
      const cut = printed && printRecords(server.artifact.printf, printed.records, (output) => server.print(output));
      if (cut) {
        const most = formatBytes(LIMITS.printedBytes);
        process.emitWarning(`${cut} calls to printf in ${name} gave no output, since one launch may print ${most}`);
      }
      if (printed?.refused) {
        const remedy = `raise the option printfBuffer (${flagOf("printfBuffer")}) above ${options.printfBuffer}`;
        process.emitWarning(
          `${printed.refused} calls to printf in ${name} found no room and gave no output; ${remedy}`,
        );
      }
    }
  }

  #prepare({ index, launches, localBytes, blockBytes }: Children, compact: boolean, timeout?: number): Step {
    const { artifact, groupRules } = this.server;
    const signature = present(artifact.blocks[index], "an enqueued block");
    const { kernel, geometries } = entryOf(this.#children, signature, () => ({
      kernel: new DeviceKernel(artifact.bitcode, signature, this.options, this.device, overSeries),
      geometries: new GeometryResolver(signature, groupRules),
    }));

    const values = new ArgumentBlock(signature);
    const members = launches.map(({ range, block }): Member => {
      const geometry = geometries.resolve(range);
      if (!("problem" in geometry)) return { geometry, arguments: values, firstArgument: block };
      const { file, line } = signature.location;
      throw new KernelError(`${file}:${line}: cannot run the enqueued block: ${geometry.problem}`);
    });
    const series = members.filter(({ geometry }) => geometry.items > 0);
    const first = present(series[0] ?? members[0]);
    // Through its block, a child reaches all the memory that its parent could.
    values.setBuffer(present(values.slots[0]), first.firstArgument, compact ? blockBytes : COMPACT_LIMIT);
    for (const [position, bytes] of localBytes.entries()) present(values.slots[position + 1]).extent.bytes = bytes;
    if (series.length < 2) return { kernel, launch: { geometry: first.geometry, arguments: values }, timeout };
    const items = series.reduce((total, { geometry }) => total + geometry.items, 0);
    return { kernel, launch: { geometry: { ...first.geometry, items }, arguments: values, series }, timeout };
  }
}
