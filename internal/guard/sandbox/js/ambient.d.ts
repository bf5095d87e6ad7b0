/** The one way out, answered by ../serve.go. The generator wraps each bundle in a function that takes it. */
declare const host: {
  /** Starts a call, or gives the limit that forbids it. The prelude's resolve or reject follows. */
  (request: "call" | "lookup", id: number, name: string, input: string): string | undefined;
  /** Starts a timer, or gives the limit that forbids it. The prelude's fire follows. */
  (request: "setTimer", id: number, milliseconds: number): string | undefined;
  (request: "clearTimer", id: number): void;
  /** Gives false once the console is full. */
  (request: "log", line: string): boolean;
  (request: "hasLongInteger", json: string): boolean;
  /** Gives the JSON of four 32-bit numbers. */
  (request: "seed"): string;
  /** Like eval, but stack traces name the source as the snippet. */
  (request: "evaluate", source: string): unknown;
  /** Gives a function that runs one of ./entries and returns its default export. */
  <Exports>(request: "load", entry: string): () => Exports;
  (request: "return", json: string): void;
  (request: "throw" | "unhandled", name: string, message: string, stack: string): void;
};

interface JSON {
  rawJSON(text: string): object;
  isRawJSON(value: unknown): boolean;
}

interface ErrorConstructor {
  stackTraceLimit: number;
}

declare module "core-js/web/url";

declare module "@ungap/structured-clone" {
  export function serialize(value: unknown): unknown;
  export function deserialize(serialized: unknown): unknown;
}
