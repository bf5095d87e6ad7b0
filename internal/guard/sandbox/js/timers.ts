import { checkLimit, report } from "./errors";

type Callback = (...args: unknown[]) => void;

const pending = new Map<number, { run(): void; interval: number | undefined }>();
let lastID = 0;

function schedule(callback: Callback, delay: unknown, args: unknown[], repeats: boolean): number {
  if (typeof callback !== "function") throw new TypeError("a timer takes a function, then a delay in milliseconds");
  const id = ++lastID;
  const milliseconds = Math.min(Math.max(Math.ceil(Number(delay)) || 0, 0), 2 ** 31 - 1);
  checkLimit(host("setTimer", id, milliseconds));
  pending.set(id, { run: () => callback(...args), interval: repeats ? milliseconds : undefined });
  return id;
}

function clear(id: number): void {
  if (pending.delete(id)) host("clearTimer", id);
}

export const timers = {
  setTimeout: (callback: Callback, delay?: number, ...args: unknown[]) => schedule(callback, delay, args, false),
  setInterval: (callback: Callback, delay?: number, ...args: unknown[]) => schedule(callback, delay, args, true),
  clearTimeout: clear,
  clearInterval: clear,
};

export function fire(key: string): void {
  const id = Number(key);
  const timer = pending.get(id);
  try {
    if (timer?.interval === undefined) pending.delete(id);
    else checkLimit(host("setTimer", id, timer.interval));
    timer?.run();
  } catch (error) {
    report("throw", error);
  }
}
