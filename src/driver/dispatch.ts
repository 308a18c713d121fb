/** The one table of entry points, in the order that the ICD loader's dispatch table fixes. */

import { present } from "../support/errors.js";
import { BUFFER_ENTRIES } from "./api/buffer.js";
import { CONTEXT_ENTRIES } from "./api/context.js";
import { DEVICE_ENTRIES } from "./api/device.js";
import { EVENT_ENTRIES } from "./api/event.js";
import { IMAGE_ENTRIES } from "./api/image.js";
import { IMAGE_COMMAND_ENTRIES } from "./api/image-commands.js";
import { KERNEL_ENTRIES } from "./api/kernel.js";
import { LAUNCH_ENTRIES } from "./api/launch.js";
import { MEMORY_ENTRIES } from "./api/memory.js";
import { PIPE_ENTRIES } from "./api/pipe.js";
import { PLATFORM_ENTRIES, platform } from "./api/platform.js";
import { PROGRAM_ENTRIES } from "./api/program.js";
import { QUEUE_ENTRIES } from "./api/queue.js";
import { SAMPLER_ENTRIES } from "./api/sampler.js";
import { SUB_GROUP_ENTRIES } from "./api/sub-groups.js";
import { SVM_ENTRIES } from "./api/svm.js";
import { UNSUPPORTED_ENTRIES } from "./api/unsupported.js";
import { type Entries, type Entry, pointerFunction, text } from "./entry.js";
import type { Channel } from "./link/channel.js";

const ORDER = `
  clGetPlatformIDs clGetPlatformInfo clGetDeviceIDs clGetDeviceInfo clCreateContext clCreateContextFromType
  clRetainContext clReleaseContext clGetContextInfo clCreateCommandQueue clRetainCommandQueue clReleaseCommandQueue
  clGetCommandQueueInfo clSetCommandQueueProperty clCreateBuffer clCreateImage2D clCreateImage3D clRetainMemObject
  clReleaseMemObject clGetSupportedImageFormats clGetMemObjectInfo clGetImageInfo clCreateSampler clRetainSampler
  clReleaseSampler clGetSamplerInfo clCreateProgramWithSource clCreateProgramWithBinary clRetainProgram
  clReleaseProgram clBuildProgram clUnloadCompiler clGetProgramInfo clGetProgramBuildInfo clCreateKernel
  clCreateKernelsInProgram clRetainKernel clReleaseKernel clSetKernelArg clGetKernelInfo clGetKernelWorkGroupInfo
  clWaitForEvents clGetEventInfo clRetainEvent clReleaseEvent clGetEventProfilingInfo clFlush clFinish
  clEnqueueReadBuffer clEnqueueWriteBuffer clEnqueueCopyBuffer clEnqueueReadImage clEnqueueWriteImage
  clEnqueueCopyImage clEnqueueCopyImageToBuffer clEnqueueCopyBufferToImage clEnqueueMapBuffer clEnqueueMapImage
  clEnqueueUnmapMemObject clEnqueueNDRangeKernel clEnqueueTask clEnqueueNativeKernel clEnqueueMarker
  clEnqueueWaitForEvents clEnqueueBarrier clGetExtensionFunctionAddress clCreateFromGLBuffer clCreateFromGLTexture2D
  clCreateFromGLTexture3D clCreateFromGLRenderbuffer clGetGLObjectInfo clGetGLTextureInfo clEnqueueAcquireGLObjects
  clEnqueueReleaseGLObjects clGetGLContextInfoKHR clGetDeviceIDsFromD3D10KHR clCreateFromD3D10BufferKHR
  clCreateFromD3D10Texture2DKHR clCreateFromD3D10Texture3DKHR clEnqueueAcquireD3D10ObjectsKHR
  clEnqueueReleaseD3D10ObjectsKHR clSetEventCallback clCreateSubBuffer clSetMemObjectDestructorCallback
  clCreateUserEvent clSetUserEventStatus clEnqueueReadBufferRect clEnqueueWriteBufferRect clEnqueueCopyBufferRect
  clCreateSubDevicesEXT clRetainDeviceEXT clReleaseDeviceEXT clCreateEventFromGLsyncKHR clCreateSubDevices
  clRetainDevice clReleaseDevice clCreateImage clCreateProgramWithBuiltInKernels clCompileProgram clLinkProgram
  clUnloadPlatformCompiler clGetKernelArgInfo clEnqueueFillBuffer clEnqueueFillImage clEnqueueMigrateMemObjects
  clEnqueueMarkerWithWaitList clEnqueueBarrierWithWaitList clGetExtensionFunctionAddressForPlatform
  clCreateFromGLTexture clGetDeviceIDsFromD3D11KHR clCreateFromD3D11BufferKHR clCreateFromD3D11Texture2DKHR
  clCreateFromD3D11Texture3DKHR clCreateFromDX9MediaSurfaceKHR clEnqueueAcquireD3D11ObjectsKHR
  clEnqueueReleaseD3D11ObjectsKHR clGetDeviceIDsFromDX9MediaAdapterKHR clEnqueueAcquireDX9MediaSurfacesKHR
  clEnqueueReleaseDX9MediaSurfacesKHR clCreateFromEGLImageKHR clEnqueueAcquireEGLObjectsKHR
  clEnqueueReleaseEGLObjectsKHR clCreateEventFromEGLSyncKHR clCreateCommandQueueWithProperties clCreatePipe
  clGetPipeInfo clSVMAlloc clSVMFree clEnqueueSVMFree clEnqueueSVMMemcpy clEnqueueSVMMemFill clEnqueueSVMMap
  clEnqueueSVMUnmap clCreateSamplerWithProperties clSetKernelArgSVMPointer clSetKernelExecInfo
  clGetKernelSubGroupInfoKHR clCloneKernel clCreateProgramWithIL clEnqueueSVMMigrateMem clGetDeviceAndHostTimer
  clGetHostTimer clGetKernelSubGroupInfo clSetDefaultDeviceCommandQueue clSetProgramReleaseCallback
  clSetProgramSpecializationConstant clCreateBufferWithProperties clCreateImageWithProperties
  clSetContextDestructorCallback`;

const NAMES = ORDER.trim().split(/\s+/);

/** The functions that extensions add, and the entry that serves each. */
const EXTENSION_FUNCTIONS = new Map([
  ["clIcdGetPlatformIDsKHR", "clGetPlatformIDs"],
  ["clGetKernelSubGroupInfoKHR", "clGetKernelSubGroupInfoKHR"],
]);

function findExtensionFunction(call: Channel, name = ""): number {
  const served = EXTENSION_FUNCTIONS.get(name);
  return served ? call.readWord(call.host.symbol("dispatch") + 8 * NAMES.indexOf(served)) : 0;
}

const ENTRIES: Entries = {
  clGetExtensionFunctionAddress: pointerFunction([text], ([name], call) => findExtensionFunction(call, name)),
  clGetExtensionFunctionAddressForPlatform: pointerFunction([platform, text], ([, name], call) =>
    findExtensionFunction(call, name),
  ),
  ...PLATFORM_ENTRIES,
  ...DEVICE_ENTRIES,
  ...CONTEXT_ENTRIES,
  ...QUEUE_ENTRIES,
  ...EVENT_ENTRIES,
  ...MEMORY_ENTRIES,
  ...BUFFER_ENTRIES,
  ...IMAGE_ENTRIES,
  ...IMAGE_COMMAND_ENTRIES,
  ...SAMPLER_ENTRIES,
  ...PIPE_ENTRIES,
  ...SVM_ENTRIES,
  ...PROGRAM_ENTRIES,
  ...KERNEL_ENTRIES,
  ...SUB_GROUP_ENTRIES,
  ...LAUNCH_ENTRIES,
  ...UNSUPPORTED_ENTRIES,
};

export const DISPATCH_TABLE: { name: string; entry: Entry }[] = NAMES.map((name) => ({
  name,
  entry: present(ENTRIES[name], name),
}));
