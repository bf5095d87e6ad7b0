import { deserialize, serialize } from "@ungap/structured-clone";

export default { structuredClone: (value: unknown) => deserialize(serialize(value)) };
