import { show } from "./json";
import { random } from "./random";
import { timers } from "./timers";
import { tools } from "./tools";

let consoleHasRoom = true;

function log(...values: unknown[]): void {
  if (consoleHasRoom) consoleHasRoom = host("log", values.map(show).join(" "));
}

/** Defines globals whose entry is loaded when one of them is first read. */
function defineLazily(entry: string, ...names: string[]): void {
  const assigned = new Map<string, unknown>();
  const define = (name: string, value: unknown) =>
    Object.defineProperty(globalThis, name, { value, writable: true, configurable: true });
  for (const name of names) {
    Object.defineProperty(globalThis, name, {
      configurable: true,
      set(value) {
        assigned.set(name, value);
        define(name, value);
      },
      get() {
        // A polyfill first looks for the real thing, which must not lead back here.
        for (const each of names) define(each, undefined);
        const loaded = host<Record<string, unknown>>("load", entry)();
        for (const each of names) define(each, assigned.has(each) ? assigned.get(each) : loaded[each]);
        return loaded[name];
      },
    });
  }
}

/** They are properties of the global object, so a snippet is free to declare the same names. */
export function installGlobals(): void {
  const console = { log, info: log, warn: log, error: log, debug: log, dir: log, table: log };
  Object.assign(globalThis, timers, { tools, console });
  Math.random = random;
  defineLazily("url", "URL", "URLSearchParams");
  defineLazily("clone", "structuredClone");
  defineLazily("encoding", "TextEncoder", "TextDecoder");
}
