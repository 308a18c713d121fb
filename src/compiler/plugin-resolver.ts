/** A module hook under which `glasscl/...` is the copy that is running, wherever the plug-in that imports it lies. */
import type { ResolveHook } from "node:module";

export const resolve: ResolveHook = (specifier, context, nextResolve) =>
  nextResolve(specifier, /^glasscl($|\/)/.test(specifier) ? { ...context, parentURL: import.meta.url } : context);
