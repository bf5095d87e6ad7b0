// A tool's arguments as the texts of a form, and as JSON. Numbers keep their digits both ways.
import { indent, isObject, parse } from "../../lib/json";

export interface Parameter {
  name: string;
  type: string;
  required: boolean;
  description?: string;
  /** The field's text is the value itself. Otherwise the text is JSON. */
  isText: boolean;
  /** The texts to choose from, if the parameter has fixed values. */
  choices?: string[];
  placeholder?: string;
}

export type Texts = Map<string, string>;

type Schema = Record<string, unknown>;

/** Follows references within the schema, and reads "X or null" as X. */
function resolve(schema: unknown, root: unknown, depth = 8): Schema {
  if (!isObject(schema) || !depth) return {};
  const { $ref, anyOf, oneOf, allOf, ...own } = schema;
  const branches = [anyOf, oneOf, allOf].flat().filter((branch) => isObject(branch) && branch.type !== "null");
  let inner = branches.length === 1 ? branches[0] : undefined;
  if (typeof $ref === "string" && $ref.startsWith("#/")) {
    const keys = $ref.split("/").map((key) => key.replaceAll("~1", "/").replaceAll("~0", "~"));
    inner = keys.slice(1).reduce((at: unknown, key) => (isObject(at) ? at[key] : undefined), root);
  }
  return { ...resolve(inner, root, depth - 1), ...own };
}

const textOf = (value: unknown, isText: boolean) => (isText && typeof value === "string" ? value : indent(value));

/** The parameters that a schema declares, the required ones first. */
export function parametersOf(root: unknown): Parameter[] {
  const { properties, required } = resolve(root, root);
  const parameters = Object.entries(isObject(properties) ? properties : {}).map(([name, declared]): Parameter => {
    const schema = resolve(declared, root);
    const type = [schema.type].flat().filter((each) => typeof each === "string" && each !== "null");
    const values = Array.isArray(schema.enum) ? schema.enum : `${type}` === "boolean" ? [true, false] : undefined;
    const isText = values ? values.every((value) => value && typeof value === "string") : `${type}` === "string";
    const example = { array: "[ ]", object: "{ }" }[`${type}`];
    return {
      name,
      type: type.join(" or ") || (isText ? "string" : "JSON"),
      required: Array.isArray(required) && required.includes(name),
      description: typeof schema.description === "string" ? schema.description : undefined,
      isText,
      choices: values?.map((value) => textOf(value, isText)),
      placeholder: schema.default === undefined ? example : textOf(schema.default, isText),
    };
  });
  return parameters.sort((a, b) => Number(b.required) - Number(a.required));
}

/** An empty field is left out. */
export function toJSON(parameters: Parameter[], texts: Texts): string {
  const given = parameters.flatMap(({ name, isText, type }) => {
    const text = texts.get(name);
    if (!text) return [];
    try {
      return [[name, isText ? text : parse(text)]];
    } catch {
      if (type.includes("string")) return [[name, text]];
      throw new Error(`\`${name}\` takes ${type === "JSON" ? "JSON, with strings in quotes" : `a JSON ${type}`}.`);
    }
  });
  return indent(Object.fromEntries(given));
}

export function checked(json: string): Record<string, unknown> {
  let value: unknown;
  try {
    value = parse(json);
  } catch (error) {
    throw new Error(`The arguments are not JSON: ${(error as Error).message}`);
  }
  if (!isObject(value)) throw new Error("The arguments must be a JSON object.");
  return value;
}

/** Converts JSON to the form's texts. It throws if the form could not give the same JSON back. */
export function toTexts(parameters: Parameter[], json: string): Texts {
  const texts: Texts = new Map();
  for (const [name, value] of Object.entries(checked(json))) {
    const parameter = parameters.find((each) => each.name === name);
    if (!parameter || (parameter.isText && !(value && typeof value === "string"))) {
      throw new Error(`The form cannot hold \`${name}\` as it is. Remove it, or run the JSON.`);
    }
    texts.set(name, textOf(value, parameter.isText));
  }
  return texts;
}
