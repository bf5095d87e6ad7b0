import type stripTypes from "./entries/typescript";

type Snippet = () => Promise<unknown>;

function syntaxError(message: string, line: number): SyntaxError {
  return Object.assign(new SyntaxError(message), { stack: `at <snippet>:${line}` });
}

const evaluate = (source: string) => host("evaluate", source) as Snippet;

/** f<T>(x) is valid JavaScript too, but there it is two comparisons. */
const mayHaveTypeArguments = (code: string) => code.includes("<") && /<[^;]*[^=;]>\s*\(/.test(code);

/** Turns the body of an async function into that function. TypeScript is only loaded if it is needed. */
export function compile(code: string): Snippet {
  // A fence would parse, as tagged templates, and then fail with "not a function".
  if (code.trimStart().startsWith("```")) throw syntaxError("send the code without a Markdown fence", 1);

  // The body starts on the first line, so that line numbers are the snippet's own.
  const source = `(async function () {${code}\n})`;
  let asJavaScript: Snippet | undefined;
  try {
    asJavaScript = evaluate(source);
    if (!mayHaveTypeArguments(code)) return asJavaScript;
  } catch (error) {
    if (!(error instanceof SyntaxError)) throw error;
  }

  const stripped = host<typeof stripTypes>("load", "typescript")()(source);
  if (typeof stripped === "string") return evaluate(stripped);
  if (asJavaScript) return asJavaScript;
  throw syntaxError(stripped.message, stripped.line);
}
