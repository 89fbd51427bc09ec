// Reads the members of one array or object in a JSON file, without holding more of the file than one of them.

import type { MapItem } from "../../interpreter/items.ts";
import { parseUntrusted } from "../../language/json.ts";
import { type Chunks, checkItemLength } from "./text.ts";

type JsonMember = Omit<MapItem, "Source">;

const NOT_ITERABLE = "Attempting to map over non-iterable node.";

/** `pointer` holds the keys and indexes that lead to the array or object. */
export async function* jsonMembers(chunks: Chunks, pointer: readonly string[] = []): AsyncGenerator<JsonMember> {
  const text = new Scanner(chunks);
  try {
    for (const step of pointer) await enter(text, step);
    for await (const key of keys(text)) {
      const Value = parseUntrusted(await text.readValue());
      yield typeof key === "string" ? { Key: key, Value } : { Value };
    }
    if (pointer.length === 0 && (await text.peek()) !== undefined) throw new Error("The file goes on after its JSON.");
  } finally {
    await text.close();
  }
}

async function enter(text: Scanner, step: string): Promise<void> {
  for await (const key of keys(text)) {
    if (String(key) === step) return;
    await text.skipValue();
  }
  throw new Error(`The ItemsPointer finds no "${step}" in the file.`);
}

/** Opens an array or an object, and stops before each of its values. The caller must read or skip that value. */
async function* keys(text: Scanner): AsyncGenerator<string | number> {
  const isArray = await text.accept("[");
  if (!isArray && !(await text.accept("{"))) throw new Error(NOT_ITERABLE);
  const closing = isArray ? "]" : "}";
  if (await text.accept(closing)) return;
  let index = 0;
  do yield isArray ? index++ : await readKey(text);
  while (await text.accept(","));
  if (!(await text.accept(closing))) throw new Error(`The file's JSON lacks a "${closing}".`);
}

async function readKey(text: Scanner): Promise<string> {
  const key = parseUntrusted(await text.readValue());
  if (typeof key === "string" && (await text.accept(":"))) return key;
  throw new Error("The file's JSON has an object with a malformed key.");
}

/** Finds where values end. Whether they are well formed is left to whoever parses them. */
class Scanner {
  readonly #chunks: Iterator<string> | AsyncIterator<string>;
  #chunk = "";
  #offset = 0;

  constructor(chunks: Chunks) {
    this.#chunks = Symbol.asyncIterator in chunks ? chunks[Symbol.asyncIterator]() : chunks[Symbol.iterator]();
  }

  /** The next character that is not white space, or undefined at the end. */
  async peek(): Promise<string | undefined> {
    do {
      for (; this.#offset < this.#chunk.length; this.#offset++) {
        if (this.#chunk.charAt(this.#offset) > " ") return this.#chunk[this.#offset];
      }
    } while (await this.#nextChunk());
    return undefined;
  }

  async accept(character: string): Promise<boolean> {
    if ((await this.peek()) !== character) return false;
    this.#offset++;
    return true;
  }

  async readValue(): Promise<string> {
    let value = "";
    await this.skipValue((part) => {
      value += part;
      checkItemLength(value.length);
    });
    return value;
  }

  /** Goes on to the first separator or closing bracket that is not within the value. */
  async skipValue(onPart?: (part: string) => void): Promise<void> {
    let [depth, inString, escaped] = [0, false, false];
    do {
      const [chunk, start] = [this.#chunk, this.#offset];
      for (; this.#offset < chunk.length; this.#offset++) {
        const character = chunk.charAt(this.#offset);
        if (escaped) escaped = false;
        else if (character === '"') inString = !inString;
        else if (inString) escaped = character === "\\";
        else if (depth === 0 && ",:]}".includes(character)) return onPart?.(chunk.slice(start, this.#offset));
        else if (character === "[" || character === "{") depth++;
        else if (character === "]" || character === "}") depth--;
      }
      onPart?.(chunk.slice(start));
    } while (await this.#nextChunk());
    throw new Error("The file ends within its JSON.");
  }

  /** Ends the download, which may have more to give. */
  async close(): Promise<void> {
    await this.#chunks.return?.();
  }

  async #nextChunk(): Promise<boolean> {
    const { done, value } = await this.#chunks.next();
    [this.#chunk, this.#offset] = [done ? "" : value, 0];
    return !done;
  }
}
