/** Target machines: LLVM's own passes, and code generation. */
import { InputError, InternalError } from "../support/errors.js";
import { api } from "./api.js";
import { Out, takeMessage } from "./bind.js";
import { Context, type Module, Owned, takeBuffer } from "./module.js";

/** The CPU that this process runs on. */
export const hostCpu = (): { cpu: string; features: string } => ({
  cpu: takeMessage(api.GetHostCPUName(), api.DisposeMessage),
  features: takeMessage(api.GetHostCPUFeatures(), api.DisposeMessage),
});

export interface MachineSettings {
  /** Its back end must have been initialised. */
  triple: string;
  cpu: string;
  features: string;
  /** How hard the code generator tries. */
  level: 0 | 1 | 2 | 3;
}

const [POSITION_INDEPENDENT, SMALL_CODE_MODEL] = [2, 3];
const FILE_TYPES = { asm: 0, object: 1 } as const;

function createMachine({ triple, cpu, features, level }: MachineSettings) {
  const [target, message] = [new Out(), new Out()];
  if (api.GetTargetFromTriple(triple, target.bytes, message.bytes)) {
    throw new InputError(takeMessage(message.number, api.DisposeMessage));
  }
  return api.CreateTargetMachine(target.handle(), triple, cpu, features, level, POSITION_INDEPENDENT, SMALL_CODE_MODEL);
}

export class TargetMachine extends Owned<"Machine"> {
  readonly triple: string;

  constructor(settings: MachineSettings) {
    super(createMachine(settings), api.DisposeTargetMachine);
    this.triple = settings.triple;
  }

  get dataLayout(): string {
    const layout = api.CreateTargetDataLayout(this.handle);
    const text = takeMessage(api.CopyStringRepOfTargetData(layout), api.DisposeMessage);
    api.DisposeTargetData(layout);
    return text;
  }

  /** Generates code. This changes the module, so it cannot be done twice. */
  emit(module: Module, type: keyof typeof FILE_TYPES): Uint8Array {
    const [message, buffer] = [new Out(), new Out()];
    if (
      api.TargetMachineEmitToMemoryBuffer(this.handle, module.handle, FILE_TYPES[type], message.bytes, buffer.bytes)
    ) {
      throw new InternalError(`code generation failed: ${takeMessage(message.number, api.DisposeMessage)}`);
    }
    return takeBuffer(buffer.handle());
  }
}

/** Runs a pipeline in the syntax of `opt -passes`. A machine supplies the cost model. */
export function runLlvmPasses(module: Module, pipeline: string, machine?: TargetMachine): void {
  const options = api.CreatePassBuilderOptions();
  const error = api.RunPasses(module.handle, pipeline, machine?.handle, options);
  api.DisposePassBuilderOptions(options);
  if (error) throw new InputError(takeMessage(api.GetErrorMessage(error), api.DisposeErrorMessage));
}

/** Why LLVM cannot read a pipeline, if it cannot. Nothing runs, since reading stops at a last pass that does not exist. */
export function pipelineProblem(pipeline: string, machine?: TargetMachine): string | undefined {
  using context = new Context();
  using module = context.createModule("empty");
  const sentinel = "glasscl-end-of-pipeline";
  try {
    runLlvmPasses(module, `${pipeline},${sentinel}`, machine);
  } catch (error) {
    const { message } = error as InputError;
    if (!message.includes(`pass '${sentinel}'`)) return message.replace(`,${sentinel}`, "");
  }
  return undefined;
}
