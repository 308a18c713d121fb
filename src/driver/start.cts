/** Starts the driver's process. scripts/bundle.js replaces this file's output with one that starts much sooner. */
import("./main.js");
