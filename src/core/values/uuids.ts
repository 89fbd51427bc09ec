import { randomBytes } from "node:crypto";

const UUID_CHARS = 36;
const AT_ONCE = 256;
const DASH = "-".charCodeAt(0);
const VERSION = "4".charCodeAt(0);
const VARIANTS = Buffer.from("89ab");

let stock: Buffer = Buffer.alloc(0);
let taken = 0;

/**
 * As `randomUUID`, for the IDs that every call and every message gets. Node joins each of its own from twenty pieces of text,
 * which costs a fan-out to queues 5% of its time.
 */
export function newUuid(): string {
  if (taken === stock.length) [stock, taken] = [newStock(), 0];
  taken += UUID_CHARS;
  return stock.toString("latin1", taken - UUID_CHARS, taken);
}

/** Random hexadecimal digits, overwritten wherever a UUID of version 4 has something else. */
function newStock(): Buffer {
  const random = randomBytes((AT_ONCE * UUID_CHARS) / 2);
  const text = Buffer.from(random.toString("hex"), "latin1");
  for (let start = 0; start < text.length; start += UUID_CHARS) {
    text[start + 8] = text[start + 13] = text[start + 18] = text[start + 23] = DASH;
    text[start + 14] = VERSION;
    // The byte that stood at the dash and here.
    text[start + 19] = VARIANTS[(random[(start + 18) / 2] as number) % VARIANTS.length] as number;
  }
  return text;
}
