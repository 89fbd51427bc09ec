// The entries of a pattern's lists: `"a"`, `{"prefix": "a"}`, `{"numeric": [">", 0]}` and so on.
import { BlockList, isIP } from "node:net";
import { wildcardTest } from "../aws/wildcard.ts";
import { isObject, type JsonObject } from "../values/json.ts";
import { sumOf } from "../values/lists.ts";

/** `topic` is SNS's filter policy. `event` is EventBridge's pattern, which has a few more forms and fewer limits. */
export type Dialect = "topic" | "event";

export type Scalar = string | number | boolean | null;

/** Tests one value of a field. It gets undefined when the field is absent. */
export type Condition = (value: Scalar | undefined) => boolean;

/** The pattern is malformed. The message is AWS's reason, for the service to put into its own error. */
export class PatternError extends Error {
  override readonly name = "PatternError";
}

type TextTest = (text: string) => boolean;

const NOT_EXCLUDABLE = "Value of anything-but must be an array or single string/number value.";
const MAX_TOPIC_NUMBER = 1e9;
const MAX_TOPIC_STARS = 3;
const TEXT_OPERATORS = ["prefix", "suffix", "equals-ignore-case", "wildcard"];
export const OPERATORS = [...TEXT_OPERATORS, "anything-but", "numeric", "exists", "cidr"];

const COMPARISONS = new Map<unknown, (value: number, bound: number) => boolean>([
  ["=", (value, bound) => value === bound],
  ["<", (value, bound) => value < bound],
  ["<=", (value, bound) => value <= bound],
  [">", (value, bound) => value > bound],
  [">=", (value, bound) => value >= bound],
]);

/** Holds if one of the entries does. */
export function compileList(entries: unknown[], dialect: Dialect): Condition {
  if (entries.some(Array.isArray)) throw new PatternError("Match value must be String, number, true, false, or null");
  const literals = new Set(entries.filter((entry) => !isObject(entry)));
  const conditions: Condition[] = [];
  const cidrs: unknown[] = [];
  for (const [operator, operand] of entries.filter(isObject).map(soleEntry)) {
    if (operator === "cidr") cidrs.push(operand);
    else conditions.push(compileExpression(operator, operand, dialect));
  }
  if (cidrs.length > 0) conditions.push(onText(compileCidrs(cidrs)));
  return (value) => literals.has(value) || conditions.some((condition) => condition(value));
}

/**
 * SNS's measure of the wildcards in a list that `compileList` has taken: the points of its patterns, times their number.
 * A lone star scores 1, each of several 3, and `anything-but` 1 more.
 */
export function wildcardPoints(entries: unknown[]): number {
  const patterns = entries.filter(isObject).flatMap((entry) => {
    const excluded = entry["anything-but"];
    const { wildcard = [] } = isObject(excluded) ? excluded : entry;
    const stars = ([wildcard].flat() as string[]).map((text) => splitAtStars(text).length - 1);
    if (stars.some((count) => count > MAX_TOPIC_STARS)) {
      throw new PatternError(`A pattern can not have more than ${MAX_TOPIC_STARS} wildcards`);
    }
    const starPoints = sumOf(stars, (count) => (count > 1 ? 3 * count : count));
    const points = starPoints + (excluded === undefined ? 0 : 1);
    return points > 0 ? [{ starPoints, points }] : [];
  });
  const hasStars = patterns.some(({ starPoints }) => starPoints > 0);
  return hasStars ? sumOf(patterns, ({ points }) => points) * patterns.length : 0;
}

function compileExpression(operator: string, operand: unknown, dialect: Dialect): Condition {
  switch (operator) {
    case "exists":
      if (typeof operand !== "boolean") throw new PatternError("exists match pattern must be either true or false.");
      if (!operand) return (value) => value === undefined;
      // To SNS, a key with a null or an empty text is neither present nor absent.
      return (value) => value !== undefined && (dialect === "event" || (value !== null && value !== ""));
    case "anything-but":
      return compileAnythingBut(operand, dialect);
    case "numeric":
      return compileNumeric(operand, dialect);
    default:
      if (!TEXT_OPERATORS.includes(operator)) throw new PatternError(`Unrecognized match type ${operator}`);
      return onText(compileText(operator, operand, dialect));
  }
}

function soleEntry(expression: JsonObject): [operator: string, operand: unknown] {
  const [first, second] = Object.entries(expression);
  if (!first) throw new PatternError("Match expression name not found");
  if (second) throw new PatternError("Only one key allowed in match expression");
  return first;
}

function onText(test: TextTest): Condition {
  return (value) => typeof value === "string" && test(value);
}

function compileText(operator: string, operand: unknown, dialect: Dialect): TextTest {
  if (dialect === "event" && (operator === "prefix" || operator === "suffix") && isObject(operand)) {
    const [inner, text] = soleEntry(operand);
    if (inner !== "equals-ignore-case" || typeof text !== "string") {
      throw new PatternError(`Unsupported ${operator} pattern: ${inner}`);
    }
    const test = compileText(operator, text.toLowerCase(), dialect);
    return (value) => test(value.toLowerCase());
  }
  if (typeof operand !== "string") throw new PatternError(`${operator} match pattern must be a string`);
  if (operator === "prefix") return (value) => value.startsWith(operand);
  if (operator === "suffix") return (value) => value.endsWith(operand);
  if (operator === "wildcard") return wildcardTest(splitAtStars(operand));
  const lowerCase = operand.toLowerCase();
  // Lower case is never shorter, so long values need no copy.
  return (value) => value.length <= lowerCase.length && value.toLowerCase() === lowerCase;
}

/** As on AWS, the positions in its messages count the opening quote. */
export function splitAtStars(wildcard: string): string[] {
  const pieces: string[] = [];
  let piece = "";
  for (let index = 0; index < wildcard.length; index++) {
    if (wildcard[index] === "*") {
      if (wildcard[index + 1] === "*") throw new PatternError(`Consecutive wildcard characters at pos ${index + 1}`);
      pieces.push(piece);
      piece = "";
      continue;
    }
    if (wildcard[index] === "\\") {
      const escaped = wildcard[++index];
      if (escaped !== "*" && escaped !== "\\") throw new PatternError(`Invalid escape character at pos ${index}`);
    }
    piece += wildcard[index];
  }
  return [...pieces, piece];
}

function compileAnythingBut(operand: unknown, dialect: Dialect): Condition {
  if (isObject(operand)) {
    const [operator, inner] = soleEntry(operand);
    if (!TEXT_OPERATORS.includes(operator) || (dialect === "topic" && operator === "equals-ignore-case")) {
      throw new PatternError(`Unsupported anything-but pattern: ${operator}`);
    }
    const tests = nonEmpty(inner).map((text) =>
      compileText(operator, dialect === "event" ? excludedText(operator, text) : text, "topic"),
    );
    return (value) => value !== undefined && !(typeof value === "string" && tests.some((test) => test(value)));
  }
  const excluded = new Set(nonEmpty(operand));
  for (const item of excluded) {
    if (typeof item === "string" || typeof item === "number") continue;
    throw new PatternError(
      Array.isArray(operand) ? "Inside anything but list, start|null|boolean is not supported." : NOT_EXCLUDABLE,
    );
  }
  return (value) => value !== undefined && !excluded.has(value);
}

/** EventBridge has its own words for a wrong operand inside `anything-but`. */
function excludedText(operator: string, text: unknown): unknown {
  if (isObject(text)) throw new PatternError(NOT_EXCLUDABLE);
  if (operator === "equals-ignore-case" && typeof text !== "string") {
    throw new PatternError("Inside anything-but/equals-ignore-case list, number|start|null|boolean is not supported.");
  }
  if (operator === "prefix" || operator === "suffix") {
    if (typeof text !== "string") throw new PatternError("prefix/suffix match pattern must be a string");
    if (text === "") throw new PatternError("Null prefix/suffix not allowed");
  }
  return text;
}

function nonEmpty(oneOrMore: unknown): unknown[] {
  if (!Array.isArray(oneOrMore)) return [oneOrMore];
  if (oneOrMore.length === 0) throw new PatternError("Empty arrays are not allowed");
  return oneOrMore;
}

function compileNumeric(operand: unknown, dialect: Dialect): Condition {
  if (!Array.isArray(operand)) throw new PatternError("Value of numeric must be an array.");
  const [first, firstBound, second, secondBound] = operand;
  if (typeof first !== "string") throw new PatternError(`Invalid member in numeric match: ${tokenOf(first)}`);
  const compare = COMPARISONS.get(first);
  if (!compare) throw new PatternError(`Unrecognized numeric range operator: ${first}`);
  const bound = boundOf(first, firstBound, dialect);
  if (operand.length === 2) return (value) => typeof value === "number" && compare(value, bound);

  if (!first.startsWith(">")) throw new PatternError("Too many elements in numeric expression");
  if (typeof second !== "string") throw new PatternError(`Bad value in numeric range: ${tokenOf(second)}`);
  const compareTop = COMPARISONS.get(second);
  if (!compareTop || !second.startsWith("<")) throw new PatternError(`Bad numeric range operator: ${second}`);
  const top = boundOf(second, secondBound, dialect);
  if (top <= bound) throw new PatternError("Bottom must be less than top");
  if (operand.length > 4) throw new PatternError("Too many terms in numeric range expression");
  return (value) => typeof value === "number" && compare(value, bound) && compareTop(value, top);
}

/** As AWS's streaming parser would name what it found. */
function tokenOf(value: unknown): string {
  if (value === undefined) return "]";
  if (Array.isArray(value)) return "[";
  return isObject(value) ? "{" : String(value);
}

function boundOf(operator: string, bound: unknown, dialect: Dialect): number {
  if (typeof bound !== "number") {
    throw new PatternError(`Value of ${operator === "=" ? "equals" : operator} must be numeric`);
  }
  if (dialect === "topic" && Math.abs(bound) > MAX_TOPIC_NUMBER) {
    throw new PatternError("Value must be between -1.0E9 and 1.0E9, inclusive");
  }
  return bound;
}

/** All of a list's at once: each check parses the value, which costs far more than comparing it. */
function compileCidrs(operands: unknown[]): TextTest {
  // Kept apart, or an IPv4 subnet would take the IPv6 addresses that are mapped to it.
  const subnets = { ipv4: new BlockList(), ipv6: new BlockList() };
  for (const [address, bits, family] of operands.map(parseCidr)) subnets[family].addSubnet(address, bits, family);
  return (text) => {
    const version = isIP(text);
    const family = version === 4 ? "ipv4" : "ipv6";
    return version !== 0 && subnets[family].check(text, family);
  };
}

function parseCidr(operand: unknown): [address: string, bits: number, family: "ipv4" | "ipv6"] {
  if (typeof operand !== "string") throw new PatternError("cidr match pattern must be a string");
  const [address = "", bits, extra] = operand.split("/", 3);
  if (bits === undefined || extra !== undefined) throw new PatternError("Malformed CIDR, one '/' required");
  if (!/^\d+$/.test(bits)) throw new PatternError("Malformed CIDR, mask bits must be an integer");
  const version = address.includes("%") ? 0 : isIP(address);
  if (version === 0) throw new PatternError(`Nonstandard IP address: ${address}`);
  const [family, addressBits] = version === 4 ? (["ipv4", 32] as const) : (["ipv6", 128] as const);
  if (Number(bits) >= addressBits) throw new PatternError(`IPv${version} mask bits must be < ${addressBits}`);
  return [address, Number(bits), family];
}
