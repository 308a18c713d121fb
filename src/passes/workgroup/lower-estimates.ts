/**
 * Turns the reciprocal estimates into x86 instructions. Each CPU uses one family at every width, so that scalar and
 * vector code give the same bits.
 *
 *   call <16 x float> @__glasscl_rsqrt_estimate.16(%x)   ->   call @llvm.x86.avx512.rsqrt14.ps.512(%x, ...)
 */
import * as ir from "../../llvm/index.js";
import type { KernelState } from "../kernel-state.js";

const ESTIMATES = { __glasscl_rsqrt_estimate: "rsqrt", __glasscl_reciprocal_estimate: "rcp" };

/** The vectoriser widens these like intrinsics, adding the number of lanes to the name. */
export const isEstimate = (name: string): boolean => name in ESTIMATES;

export function lowerEstimates({ module, builder, cpu }: KernelState): void {
  for (const func of module.functions()) {
    const name = ir.nameOf(func).replace(/\.\d+$/, "");
    if (!isEstimate(name)) continue;
    const instruction = ESTIMATES[name as keyof typeof ESTIMATES];
    for (const call of ir.callsTo(func)) {
      builder.before(call);
      const [x, type] = [ir.operand(call, 0), ir.typeOf(call)];
      const [lanes, width] = [ir.laneCount(type), Math.max(4, ir.laneCount(type))];
      const picks = (count: number) => Array.from({ length: count }, (_, lane) => lane % lanes);
      const input = ir.isVector(type) ? builder.shuffle(x, undefined, picks(width)) : builder.splat(x, width);
      const result =
        cpu.vectorBytes === 64
          ? builder.intrinsic(
              `x86.avx512.${instruction}14.ps.${width * 32}`,
              [input, input, ir.allOnes(builder.context.int(Math.max(8, width)))],
              [],
            )
          : builder.intrinsic(width === 8 ? `x86.avx.${instruction}.ps.256` : `x86.sse.${instruction}.ps`, [input], []);
      ir.replace(
        call,
        ir.isVector(type)
          ? builder.shuffle(result, undefined, picks(lanes))
          : builder.extractElement(result, builder.i32(0)),
      );
    }
  }
}
