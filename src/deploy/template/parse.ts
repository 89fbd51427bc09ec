// Reads CloudFormation's YAML, and so JSON, into plain values that know where they stood.
import {
  type Alias,
  type Document,
  isAlias,
  isMap,
  isScalar,
  isSeq,
  LineCounter,
  type Node,
  parseDocument,
  type Scalar,
} from "yaml";
import { isObject } from "../../core/values/json.ts";
import type { Properties } from "../values.ts";
import { withIndentedFlows } from "./flow-indent.ts";
import { ORIGIN, type Origin, TemplateError } from "./location.ts";

export const MAX_DEPTH = 200;
/** Counted with aliases expanded, so that a small file cannot stand for an endless one. */
const MAX_VALUES = 500_000;
const SHORT_TAGS =
  /^!(?:Ref|Condition|And|Base64|Cidr|Equals|FindInMap|GetAZs|GetAtt|GetStackOutput|If|ImportValue|Join|Length|Not|Or|Select|Split|Sub|ToJsonString|Transform)$/;

/** Where a value stands. In `text`, CloudFormation has only texts, so 1.0 must not become 1. */
type Place = "top" | "environment" | "text" | "other";

function placeBelow(place: Place, key: string): Place {
  const isTextSection = place === "top" && /^(?:Parameters|Mappings|Conditions|Outputs)$/.test(key);
  const isVariables = place === "environment" && key === "Variables";
  if (place === "text" || isTextSection || isVariables || key === "parameter_overrides") return "text";
  return key === "Environment" ? "environment" : "other";
}

function read(text: string): { text: string; document: Document.Parsed; lineCounter: LineCounter } {
  const lineCounter = new LineCounter();
  // Like CloudFormation, the last of two equal keys wins.
  return { text, document: parseDocument(text, { lineCounter, prettyErrors: false, uniqueKeys: false }), lineCounter };
}

export function parseText(written: string, file: string): unknown {
  const strict = read(written);
  const lenient = strict.document.errors.length > 0 ? read(withIndentedFlows(written)) : strict;
  const { text, document, lineCounter } =
    lenient.document.errors.length < strict.document.errors.length ? lenient : strict;
  const lineAt = (offset = 0): number => Math.max(1, lineCounter.linePos(offset).line);
  const [syntaxError] = document.errors;
  if (syntaxError) {
    // Text pasted from a web page has these, and they look like spaces.
    const odd = text.indexOf("\u00a0");
    const hint = odd < 0 ? "" : ` Line ${lineAt(odd)} has a no-break space, which YAML does not take for a space.`;
    throw new TemplateError({ file, line: lineAt(syntaxError.pos[0]) }, `${syntaxError.message}.${hint}`);
  }

  const anchors = new Map<string, Node>();
  let count = 0;
  const refuse = (node: Node, reason: string): TemplateError =>
    new TemplateError({ file, line: lineAt(node.range?.[0]) }, reason);
  const placed = <T extends object>(value: T, node: Node, keyLines = new Map<string, number>()): T =>
    Object.assign(value, { [ORIGIN]: { file, line: lineAt(node.range?.[0]), keyLines } satisfies Origin });

  function convert(node: Node | null, depth: number, place: Place): unknown {
    if (node === null) return null;
    if (depth > MAX_DEPTH) throw refuse(node, `Values are nested more than ${MAX_DEPTH} deep.`);
    if (++count > MAX_VALUES) throw refuse(node, `The file holds more than ${MAX_VALUES} values.`);
    if (isAlias(node)) return convert(anchored(node), depth + 1, place);
    if (node.anchor) anchors.set(node.anchor, node);
    const value = untagged(node, depth, place);
    if (!node.tag?.startsWith("!")) return value;
    if (!SHORT_TAGS.test(node.tag)) throw refuse(node, `${node.tag} is not a CloudFormation function.`);
    const name = node.tag.slice(1);
    return placed({ [name === "Ref" || name === "Condition" ? name : `Fn::${name}`]: value }, node);
  }

  function anchored(alias: Alias): Node {
    const node = anchors.get(alias.source);
    if (!node) throw refuse(alias, `There is no anchor &${alias.source}. Put a value that starts with * in quotes.`);
    return node;
  }

  function untagged(node: Node, depth: number, place: Place): unknown {
    if (isScalar(node)) return scalarValue(node, place);
    if (isSeq<Node>(node)) {
      const items = node.items.map((item) => convert(item, depth + 1, place));
      return placed(items, node);
    }
    if (!isMap<Node | null, Node | null>(node)) throw refuse(node, "This is neither a value, a list nor a map.");
    const keyLines = new Map<string, number>();
    const merged: Properties[] = [];
    const entries: [string, unknown][] = [];
    for (const { key, value } of node.items) {
      if (!isScalar(key)) throw refuse(key ?? node, "A key must be text. Put a value that starts with { in quotes.");
      const name = key.source ?? String(key.value);
      const converted = convert(value, depth + 1, placeBelow(place, name));
      keyLines.set(name, lineAt(key.range?.[0]));
      if (name === "<<") merged.unshift(...[converted].flat().filter(isObject).reverse());
      else entries.push([name, converted]);
    }
    return placed(Object.fromEntries([...merged.flatMap(Object.entries), ...entries]), node, keyLines);
  }

  return convert(document.contents, 0, "top");
}

function scalarValue({ value, source = "", type, tag }: Scalar, place: Place): unknown {
  if (type !== "PLAIN" || tag) return value;
  // CloudFormation reads YAML 1.1, which has these booleans too.
  if (/^(?:yes|Yes|YES|on|On|ON)$/.test(source)) return true;
  if (/^(?:no|No|NO|off|Off|OFF)$/.test(source)) return false;
  if (typeof value === "number" && place === "text" && String(value) !== source) return source;
  // Account numbers and long identifiers must keep their digits.
  return typeof value === "number" && /^(?:0\d+|\d{16,}|\d+e\d+)$/.test(source) ? source : value;
}
