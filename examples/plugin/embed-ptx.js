// A plug-in that needs the NVPTX back end. Its pass compiles each function named `device_...` to PTX, and puts the text
// in the host's module as the global `NAME.ptx`. Run it with:
//   glasscl opt examples/plugin/embed-ptx.ll --plugin examples/plugin/embed-ptx.js --passes embed-ptx
import * as ir from "glasscl/llvm";

/** Generating code changes a module, so it works on a copy that holds the function and what that calls. */
function compileToPtx(host, name) {
  const machine = new ir.TargetMachine({ triple: "nvptx64-nvidia-cuda", cpu: "sm_75", features: "", level: 2 });
  const device = host.clone();
  try {
    device.setTarget(machine);
    for (const func of device.functions()) {
      for (const attribute of ["target-cpu", "target-features"]) ir.removeTextAttribute(func, attribute);
    }
    ir.setLinkage(device.findFunction(name), "external");
    ir.runLlvmPasses(device, `internalize<preserve-gv=${name}>,globaldce,strip`, machine);
    return machine.emit(device, "asm");
  } finally {
    device[Symbol.dispose]();
    machine[Symbol.dispose]();
  }
}

export function embedPtx({ module }, isForDevice = (name) => name.startsWith("device_")) {
  const names = module.functions().flatMap((func) => (ir.isDeclaration(func) ? [] : ir.nameOf(func)));
  for (const name of names.filter(isForDevice)) {
    const text = module.context.string(compileToPtx(module, name));
    ir.setInitializer(module.addGlobal(`${name}.ptx`, ir.typeOf(text)), text);
  }
}

/** @type {import("glasscl/plugin").Plugin} */
export default {
  backEnds: ["NVPTX"],
  passes: [{ name: "embed-ptx", run: (state) => embedPtx(state) }],
};
