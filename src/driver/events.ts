/** An event is what the host knows a command's progress by. Most commands have none. */
import type { Context } from "./api/context.js";
import { Command, type Progress } from "./commands.js";
import { kinOf } from "./handles.js";
import { ClObject } from "./objects.js";

export const eventKin = (context: Context) => kinOf(context, "event");

export const progressOf = ({ progress }: ClEvent) => progress;

export class ClEvent extends ClObject {
  static readonly invalid = "INVALID_EVENT";

  constructor(
    readonly context: Context,
    /** A `CL_COMMAND_` code. */
    readonly type: number,
    readonly progress: Progress,
  ) {
    super();
    this.life.kind = ClEvent;
    this.life.dependOn(progress instanceof Command ? progress.queue.life : context.life);
  }

  /** A user event has none. */
  get command(): Command | undefined {
    return this.progress instanceof Command ? this.progress : undefined;
  }

  override get kin(): number {
    return eventKin(this.context);
  }
}
