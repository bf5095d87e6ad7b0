import { transform } from "sucrase";

/** Gives the source without its types and with every line in its place, or else the syntax error. */
export default function stripTypes(source: string): string | { message: string; line: number } {
  try {
    return transform(source, { transforms: ["typescript"], disableESTransforms: true }).code;
  } catch (error) {
    if (!(error instanceof SyntaxError)) throw error;
    const { loc } = error as { loc?: { line: number } };
    return { message: error.message.replace(/ \(\d+:\d+\)$/, ""), line: loc?.line ?? 0 };
  }
}
