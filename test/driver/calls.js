/**
 * A valid call of each entry point that the device supports, for the fuzzer to spoil. A name stands for an object of
 * that kind, and after `>` is what the call makes. `*` points to memory, `&` to a place for a result, and `-` is always
 * null. `A..B` is any code between them. A number after `~` says how much of the host's memory is touched, and so stays
 * small: a host that lies about its own memory crashes on any platform.
 */
const EVENTS = "1 [event] &>event";
const ANSWER = "256 * &";
const FORMAT = "[0x10de000010b5]";
const [ORIGIN, REGION] = ["[0 0 0]", "[4 2 1]"];

export const CALLS = `
  GetPlatformIDs 1 & &
  GetPlatformInfo platform 0x900..0x922 ${ANSWER}
  GetDeviceIDs platform 2 1 & &
  GetDeviceInfo device 0x1000..0x1075 ${ANSWER}
  CreateSubDevices device [0x1086 1 0] 1 & &
  RetainDevice device
  ReleaseDevice device
  GetHostTimer device &
  GetDeviceAndHostTimer device & &
  GetExtensionFunctionAddressForPlatform platform name
  CreateContext [0x1084 platform 0] 1 [device] - 0 >context
  CreateContextFromType [0] 2 - 0 >context
  GetContextInfo context 0x1080..0x1084 ${ANSWER}
  SetContextDestructorCallback context - 0
  CreateCommandQueue context device 0..3 >queue
  CreateCommandQueueWithProperties context device [0x1093 0..15 0] >queue
  SetDefaultDeviceCommandQueue context device queue
  SetCommandQueueProperty queue 0..3 0..1 &
  GetCommandQueueInfo queue 0x1090..0x1099 ${ANSWER}
  Flush queue
  Finish queue
  CreateBuffer context 32 4096 * >buffer
  CreateBufferWithProperties context [0] 8 4096 * >buffer
  CreateSubBuffer buffer 0 0x1220 [128 256] >buffer
  GetMemObjectInfo buffer 0x1100..0x110b ${ANSWER}
  SetMemObjectDestructorCallback buffer - 0
  CreateImage context 32 ${FORMAT} [0x10f1..0x10f6 8 8 2 2 ~0 ~0 0 0] * >image
  CreateImageWithProperties context [0] 0 ${FORMAT} [0x10f1..0x10f6 8 8 0 0 ~0 ~0 0 buffer] - >image
  CreateImage2D context 8 ${FORMAT} 8 8 ~0 * >image
  CreateImage3D context 32 ${FORMAT} 8 8 2 ~0 ~0 * >image
  GetSupportedImageFormats context 1 0x10f1..0x10f6 8 * &
  GetImageInfo image 0x1110..0x111b ${ANSWER}
  CreatePipe context 0 4 16 [0] >pipe
  GetPipeInfo pipe 0x1120..0x1123 ${ANSWER}
  CreateSampler context 0 0x1130..0x1134 0x1140 >sampler
  CreateSamplerWithProperties context [0x1152 1 0x1154 0x1141 0] >sampler
  GetSamplerInfo sampler 0x1150..0x1159 ${ANSWER}
  CreateProgramWithSource context 1 [source] [0] >text
  CreateProgramWithBinary context 1 [device] [length] [binary] & >text
  CreateProgramWithBuiltInKernels context 1 [device] name >text
  CreateProgramWithIL context * 16 >text
  BuildProgram text 1 [device] options - 0
  CompileProgram text 1 [device] options 1 [text] [name] - 0
  LinkProgram context 1 [device] options 1 [text] - 0 >text
  GetProgramInfo text ~0x1160..0x1165 ${ANSWER}
  GetProgramInfo program ~0x1167..0x116c ${ANSWER}
  GetProgramInfo program ~0x1166 8 [*] &
  GetProgramBuildInfo text device 0x1181..0x1186 ${ANSWER}
  CreateKernel program name >kernel
  CreateKernelsInProgram text 1 &>kernel &
  CloneKernel kernel >kernel
  SetKernelArg kernel 0 8 [buffer]
  SetKernelArg kernel 1 4 *
  SetKernelArg kernel 2 16 -
  SetKernelArg kernel 3 8 [image]
  SetKernelArg kernel 4 8 [sampler]
  SetKernelArgSVMPointer kernel 0 svm
  SetKernelExecInfo kernel 0x11b6..0x11b7 8 [svm]
  GetKernelInfo kernel 0x1190..0x1196 ${ANSWER}
  GetKernelArgInfo kernel 0..5 0x1196..0x119b ${ANSWER}
  GetKernelWorkGroupInfo kernel device 0x11b0..0x11b6 ${ANSWER}
  GetKernelSubGroupInfo kernel device 0x2033..0x2034 8 [16] ${ANSWER}
  GetKernelSubGroupInfo kernel device 0x11b8..0x11ba 8 [2] 24 * &
  EnqueueNDRangeKernel queue kernel 2 [0 0] [16 2] [4 1] ${EVENTS}
  EnqueueNDRangeKernel queue kernel 1 - [16] - 0 - -
  EnqueueTask queue kernel ${EVENTS}
  EnqueueReadBuffer queue buffer 0..1 0 64 * ${EVENTS}
  EnqueueWriteBuffer queue buffer 0..1 0 64 * ${EVENTS}
  EnqueueReadBufferRect queue buffer 0..1 ${ORIGIN} [~0 ~0 ~0] ${REGION} 16 64 ~0 ~0 * ${EVENTS}
  EnqueueWriteBufferRect queue buffer 0..1 ${ORIGIN} [~0 ~0 ~0] ${REGION} 16 64 ~0 ~0 * ${EVENTS}
  EnqueueCopyBuffer queue buffer buffer 0 128 64 ${EVENTS}
  EnqueueCopyBufferRect queue buffer buffer ${ORIGIN} [8 0 0] ${REGION} 16 64 16 64 ${EVENTS}
  EnqueueFillBuffer queue buffer * 4 0 64 ${EVENTS}
  EnqueueMapBuffer queue buffer 0..1 1..4 0 64 ${EVENTS} >mapping
  EnqueueUnmapMemObject queue buffer mapping ${EVENTS}
  EnqueueMigrateMemObjects queue 2 [buffer image] 0 ${EVENTS}
  EnqueueReadImage queue image 0..1 ${ORIGIN} ${REGION} ~0 ~0 * ${EVENTS}
  EnqueueWriteImage queue image 0..1 ${ORIGIN} ${REGION} ~0 ~0 * ${EVENTS}
  EnqueueCopyImage queue image image ${ORIGIN} [4 4 0] ${REGION} ${EVENTS}
  EnqueueCopyImageToBuffer queue image buffer ${ORIGIN} ${REGION} 0 ${EVENTS}
  EnqueueCopyBufferToImage queue buffer image 0 ${ORIGIN} ${REGION} ${EVENTS}
  EnqueueFillImage queue image * ${ORIGIN} ${REGION} ${EVENTS}
  EnqueueMapImage queue image 0..1 1..4 ${ORIGIN} ${REGION} & & ${EVENTS} >mapping
  SVMAlloc context 1 256 0 >svm
  SVMFree context svm
  EnqueueSVMFree queue 1 [svm] - 0 ${EVENTS}
  EnqueueSVMMemcpy queue 0..1 ~svm * ~16 ${EVENTS}
  EnqueueSVMMemFill queue svm * 4 64 ${EVENTS}
  EnqueueSVMMap queue 0..1 1 svm 64 ${EVENTS}
  EnqueueSVMUnmap queue svm ${EVENTS}
  EnqueueSVMMigrateMem queue 1 [svm] [64] 0 ${EVENTS}
  EnqueueMarker queue &>event
  EnqueueBarrier queue
  EnqueueWaitForEvents queue 1 [event]
  EnqueueMarkerWithWaitList queue 2 [event event] &>event
  EnqueueBarrierWithWaitList queue ${EVENTS}
  EnqueueNativeKernel queue - * 8 0 - - ${EVENTS}
  CreateUserEvent context >gate
  SetUserEventStatus gate 0
  SetEventCallback event 0 - 0
  WaitForEvents 2 [event event]
  GetEventInfo event 0x11d0..0x11d5 ${ANSWER}
  GetEventProfilingInfo event 0x1280..0x1285 ${ANSWER}
  ${Object.entries({
    Context: "context",
    CommandQueue: "queue",
    MemObject: "buffer",
    Sampler: "sampler",
    Program: "text",
    Kernel: "kernel",
    Event: "event",
  })
    .map(([name, kind]) => `Retain${name} ${kind}\nRelease${name} ${kind}`)
    .join("\n")}`
  .trim()
  .split("\n")
  .map((line) => line.match(/\[.*?\]|\S+/g));
