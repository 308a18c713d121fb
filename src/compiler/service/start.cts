/** Starts the compiler's process. scripts/bundle.js replaces this file's output with one that starts much sooner. */
import("./child.js");
