// What a trace keeps of a payload: its start, without credentials.
import { unescape as decode } from "node:querystring";
import { StringDecoder } from "node:string_decoder";
import { HIDDEN, type KnownSecrets } from "./known-secrets.ts";
import type { Payload } from "./step.ts";

const MAX_BYTES = 4096;
const DECODER = new TextDecoder();

const SECRET_HEADER =
  "(?:proxy-)?authorization|authorizationToken|(?:set-)?cookies?|x-api-key|apiKey|identitySource|x-amz-security-token";
/** A header as a member of an event. The event may be JSON inside JSON, so its quotes may have backslashes before them. */
const memberNamed = (names: string): RegExp => new RegExp(String.raw`(?<!\\)(\\*")(?:${names})\1\s*:\s*`, "gi");
const HEADER_MEMBER = memberNamed(SECRET_HEADER);
const QUERY_PARAMETER = /(?<=[?&"])([^?&"=\s]+)=[^&"\\\s]+/g;
const URL_SECRET =
  /\b((?:X-Amz-(?:Signature|Security-Token|Credential)|[?&]Signature)(?:=|%3D|\\*"\s*:\s*\[?\\*"))[^&"\\\s]+/gi;
const URL_PASSWORD = /(\/\/[^/\s:@"]*:)[^/\s@"]+@/g;
/** Part of every name above. Most text has nothing to hide, and one look at it is much cheaper than the replacements. */
const SECRET_WORD = /authorization|cookie|api-?key|identitySource|x-amz-|signature/i;

export function excerptOf(
  payload: Payload,
  names: readonly string[] = [],
  known?: KnownSecrets,
): { payload: string; payloadCut: true | undefined } {
  const start = typeof payload === "string" ? Buffer.from(payload.slice(0, MAX_BYTES + 1)) : payload;
  const isCut = start.length > MAX_BYTES;
  const text = isCut ? wholeCharactersOf(start.subarray(0, MAX_BYTES)) : DECODER.decode(start);
  return { payload: withoutSecrets(text, names, known), payloadCut: isCut || undefined };
}

/** Leaves out a character that the cut divides and, as `DECODER` does, a byte order mark. */
function wholeCharactersOf(bytes: Uint8Array): string {
  return new StringDecoder().write(bytes).replace(/^\ufeff/, "");
}

/** `names`: of the headers and query parameters that are secret too. */
export function withoutSecrets(given: string, names: readonly string[] = [], known?: KnownSecrets): string {
  // First, since a value that has been masked in part is no longer found.
  const unknown = known?.hideIn(given) ?? given;
  const text = names.length > 0 ? withoutNamed(unknown, names) : unknown;
  if (!SECRET_WORD.test(text) && !text.includes("@")) return text;
  return withoutMembers(text, HEADER_MEMBER).replace(URL_SECRET, `$1${HIDDEN}`).replace(URL_PASSWORD, `$1${HIDDEN}@`);
}

function withoutNamed(text: string, names: readonly string[]): string {
  const members = memberNamed(names.map((name) => name.replace(/\W/g, "\\$&")).join("|"));
  return withoutMembers(text, members).replace(QUERY_PARAMETER, (whole, name: string) =>
    names.includes(decode(name)) ? `${name}=${HIDDEN}` : whole,
  );
}

function withoutMembers(text: string, members: RegExp): string {
  let kept = "";
  let from = 0;
  for (const { 0: name, 1: quote = "", index } of text.matchAll(members)) {
    const start = index + name.length;
    const end = index < from ? start : endOfValue(text, start, quote);
    if (end === start) continue;
    kept += `${text.slice(from, start)}${quote}${HIDDEN}${quote}`;
    from = end;
  }
  return kept + text.slice(from);
}

/** Where the string or the list of strings at `start` ends. The text may have been cut before that. */
function endOfValue(text: string, start: number, quote: string): number {
  const mark = quote.replaceAll("\\", "\\\\");
  const string = String.raw`${mark}.*?(?:(?<!\\)${mark}|$)`;
  const value = new RegExp(String.raw`${string}|\[(?:[\s,]|${string})*\]?`, "sy");
  value.lastIndex = start;
  return value.test(text) ? value.lastIndex : start;
}
