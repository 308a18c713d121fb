/** Gives native calls a stack that a compiler can run on. Import it before any library is loaded. */
import koffi from "koffi";

koffi.config({ sync_stack_size: 2 ** 24 });
