// Runs before every snippet. The default export is what ../../run.go calls.

import { compile } from "../compile";
import { report } from "../errors";
import { installGlobals } from "../globals";
import { exportJSON, installJSON } from "../json";
import { fire } from "../timers";
import { reject, resolve } from "../tools";

installJSON();
installGlobals();
// Deep enough to find the snippet's line below the frames of a library.
Error.stackTraceLimit = 24;

function answer(value: unknown): void {
  try {
    host("return", exportJSON(value) ?? "null");
  } catch (error) {
    if (error instanceof TypeError || error instanceof RangeError) {
      error.message = `the returned value cannot be written as JSON: ${error.message}`;
    }
    report("throw", error);
  }
}

function start(code: string): void {
  try {
    compile(code)().then(answer, (error) => report("throw", error));
  } catch (error) {
    report("throw", error);
  }
}

const unhandled = new Map<Promise<unknown>, unknown>();

function trackRejection(promise: Promise<unknown>, reason: unknown, handled: boolean): void {
  if (handled) unhandled.delete(promise);
  else unhandled.set(promise, reason);
}

/** Mentions the failures that nobody awaited, or a write could fail unseen. */
function finish(): void {
  for (const reason of unhandled.values()) report("unhandled", reason);
}

export default { start, resolve, reject, fire, trackRejection, finish };
