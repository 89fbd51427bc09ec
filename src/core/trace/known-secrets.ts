import { LRUCache } from "lru-cache";
import { parseObject } from "../values/json.ts";

export const HIDDEN = "(hidden)";

const MAX_VALUES = 200;
/** Shorter text would be found by chance. */
const MIN_CHARS = 8;
/** The members of a database's secret that are no secret, and that reasons name. */
const PUBLIC_MEMBER = /^(?:username|host|engine|dbname|region)$/i;

/** The secret values that this node has handed out. Whoever read one may pass it on anywhere, so every step is searched. */
export class KnownSecrets {
  readonly #values = new LRUCache<string, true>({ max: MAX_VALUES });

  /** Of a JSON object, each text inside it counts. */
  add(secret: string): void {
    const members: [string, unknown][] = Object.entries(parseObject(secret) ?? { secret });
    for (const [name, value] of members) {
      if (typeof value === "object" && value) members.push(...Object.entries(value).slice(0, MAX_VALUES));
      else if (!PUBLIC_MEMBER.test(name)) this.#remember(String(value));
    }
  }

  hideIn(given: string): string {
    if (this.#values.size === 0) return given;
    let text = given;
    for (const value of this.#values.keys()) text = without(value, text);
    return text;
  }

  #remember(value: string): void {
    if (value.length < MIN_CHARS || value.startsWith("arn:")) return;
    // As it is, in JSON, and in JSON inside JSON.
    for (let depth = 0, text = value; depth < 3; depth++, text = JSON.stringify(text).slice(1, -1))
      this.#values.set(text, true);
  }
}

/** The start of a value is hidden too, where the text was cut short inside it. */
function without(value: string, text: string): string {
  const start = value.slice(0, MIN_CHARS);
  let [kept, from] = ["", 0];
  for (let at = text.indexOf(start); at >= 0; at = text.indexOf(start, Math.max(at + 1, from))) {
    let end = at + MIN_CHARS;
    while (end < text.length && text[end] === value[end - at]) end++;
    if (end - at < value.length && end < text.length && !text.startsWith("...", end)) continue;
    kept += text.slice(from, at) + HIDDEN;
    from = end;
  }
  return kept + text.slice(from);
}
