// UTF-8 only, on top of the engine's own URI codec. A "binary" string has one character for each byte.

class TextEncoder {
  readonly encoding = "utf-8";

  encode(text: unknown = ""): Uint8Array {
    const binary = unescape(encodeURIComponent(String(text).toWellFormed()));
    const bytes = new Uint8Array(binary.length);
    for (let i = 0; i < bytes.length; i++) bytes[i] = binary.charCodeAt(i);
    return bytes;
  }
}

function toBinary(input: ArrayBuffer | ArrayBufferView): string {
  const bytes = ArrayBuffer.isView(input)
    ? new Uint8Array(input.buffer, input.byteOffset, input.byteLength)
    : new Uint8Array(input);
  const chunk = 8192; // each byte is an argument, and those are limited
  let binary = "";
  for (let i = 0; i < bytes.length; i += chunk) binary += String.fromCharCode(...bytes.subarray(i, i + chunk));
  return binary;
}

function fromUTF8(binary: string): string | undefined {
  try {
    return decodeURIComponent(escape(binary));
  } catch (error) {
    if (error instanceof URIError) return undefined;
    throw error;
  }
}

/** A lead byte with as many of its continuation bytes as are there, or a stray byte. */
const sequence = /[\xc2-\xdf][\x80-\xbf]|[\xe0-\xef][\x80-\xbf]{1,2}|[\xf0-\xf4][\x80-\xbf]{1,3}|[\x80-\xff]/g;

class TextDecoder {
  readonly encoding = "utf-8";
  readonly fatal: boolean;
  readonly ignoreBOM: boolean;

  constructor(label = "utf-8", { fatal = false, ignoreBOM = false } = {}) {
    if (!/^utf-?8$/i.test(label)) throw new RangeError(`TextDecoder only knows utf-8 here, not ${label}`);
    this.fatal = fatal;
    this.ignoreBOM = ignoreBOM;
  }

  decode(input: ArrayBuffer | ArrayBufferView = new Uint8Array(), { stream = false } = {}): string {
    if (stream) throw new TypeError("TextDecoder cannot stream here: join the bytes, then decode them");
    const binary = toBinary(input);
    let text = fromUTF8(binary);
    if (text === undefined && this.fatal) throw new TypeError("the bytes are not valid UTF-8");
    text ??= binary.replace(sequence, (bytes) => fromUTF8(bytes) ?? "\ufffd");
    return text[0] === "\ufeff" && !this.ignoreBOM ? text.slice(1) : text;
  }
}

export default { TextEncoder, TextDecoder };
