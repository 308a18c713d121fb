/** The entry points of features that the device does not advertise. */
import { creator, type Entries, procedure, word } from "../entry.js";
import { refuse } from "../status.js";

/** Each function that returns an object, with the number of parameters before the one for its status. */
const CREATORS = {
  clCreateProgramWithIL: 3,
  clCreateFromGLBuffer: 3,
  clCreateFromGLTexture: 5,
  clCreateFromGLTexture2D: 5,
  clCreateFromGLTexture3D: 5,
  clCreateFromGLRenderbuffer: 3,
  clCreateEventFromGLsyncKHR: 2,
  clCreateFromEGLImageKHR: 5,
  clCreateEventFromEGLSyncKHR: 3,
  clCreateFromD3D10BufferKHR: 3,
  clCreateFromD3D10Texture2DKHR: 4,
  clCreateFromD3D10Texture3DKHR: 4,
  clCreateFromD3D11BufferKHR: 3,
  clCreateFromD3D11Texture2DKHR: 4,
  clCreateFromD3D11Texture3DKHR: 4,
  clCreateFromDX9MediaSurfaceKHR: 5,
};

const PROCEDURES = `
  clEnqueueNativeKernel clSetProgramReleaseCallback clSetProgramSpecializationConstant
  clGetGLObjectInfo clGetGLTextureInfo clGetGLContextInfoKHR clEnqueueAcquireGLObjects clEnqueueReleaseGLObjects
  clEnqueueAcquireEGLObjectsKHR clEnqueueReleaseEGLObjectsKHR
  clGetDeviceIDsFromD3D10KHR clEnqueueAcquireD3D10ObjectsKHR clEnqueueReleaseD3D10ObjectsKHR
  clGetDeviceIDsFromD3D11KHR clEnqueueAcquireD3D11ObjectsKHR clEnqueueReleaseD3D11ObjectsKHR
  clGetDeviceIDsFromDX9MediaAdapterKHR clEnqueueAcquireDX9MediaSurfacesKHR clEnqueueReleaseDX9MediaSurfacesKHR`;

const unsupported = () => refuse("INVALID_OPERATION");

export const UNSUPPORTED_ENTRIES: Entries = Object.fromEntries([
  ...Object.entries(CREATORS).map(([name, count]) => [name, creator(Array(count).fill(word), unsupported)]),
  ...PROCEDURES.trim()
    .split(/\s+/)
    .map((name) => [name, procedure([], unsupported)]),
]);
