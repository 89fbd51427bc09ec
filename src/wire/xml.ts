import { type Fields, toBuffer } from "./document.ts";
import type { Shape, Structure } from "./model.ts";

// A parser would turn a bare carriage return into a line feed, and the message's digest would then be wrong.
const ENTITIES: Record<string, string> = { "&": "&amp;", "<": "&lt;", ">": "&gt;", '"': "&quot;", "\r": "&#xD;" };
// biome-ignore lint/suspicious/noControlCharactersInRegex: XML 1.0 cannot hold these, not even as entities
const UNSAFE = /[&<>"\r\0-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]/g;
const SCHEMA_INSTANCE = ' xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance"';

type Escape = (text: string) => string;

export function escapeXml(text: string): string {
  return text.search(UNSAFE) < 0 ? text : text.replace(UNSAFE, (character) => ENTITIES[character] ?? "\ufffd");
}

/** As S3 does, keeps even what XML 1.0 forbids: a key with a character replaced would name another object. */
export function escapeExactly(text: string): string {
  return text.replace(UNSAFE, (character) => ENTITIES[character] ?? `&#x${character.charCodeAt(0).toString(16)};`);
}

export function xmlMembers(shape: Structure, fields: Fields, escapeText: Escape = escapeXml): string {
  let xml = "";
  for (const { name, xmlName = name, shape: memberShape, flattened, attribute } of shape.members) {
    const value = fields[name];
    if (value === undefined || value === null || attribute) continue;
    xml += flattened
      ? content(memberShape, value, escapeText, xmlName)
      : element(xmlName, memberShape, value, escapeText);
  }
  return xml;
}

function element(tag: string, shape: Shape, value: unknown, escapeText: Escape): string {
  // The one attribute in any model is the `xsi:type` of S3's grantees.
  const member = shape.kind === "structure" ? shape.members.find(({ attribute }) => attribute) : undefined;
  const attributes = member
    ? `${SCHEMA_INSTANCE} ${member.xmlName}="${escapeText(String((value as Fields)[member.name]))}"`
    : "";
  return `<${tag}${attributes}>${content(shape, value, escapeText)}</${tag}>`;
}

/** `itemTag` is given for a flattened list or map, whose items take the member's own name. */
function content(shape: Shape, value: unknown, escapeText: Escape, itemTag?: string): string {
  switch (shape.kind) {
    case "structure":
      return xmlMembers(shape, value as Fields, escapeText);
    case "list":
      return (value as unknown[])
        .map((item) => element(itemTag ?? shape.valueTag ?? "member", shape.shape, item, escapeText))
        .join("");
    case "map": {
      const entryTag = itemTag ?? "entry";
      return Object.entries(value as Fields)
        .filter(([, item]) => item !== undefined)
        .map(([key, item]) => {
          const entry =
            element(shape.keyTag ?? "key", { kind: "string" }, key, escapeText) +
            element(shape.valueTag ?? "value", shape.shape, item, escapeText);
          return `<${entryTag}>${entry}</${entryTag}>`;
        })
        .join("");
    }
    case "blob":
      return toBuffer(value as Uint8Array).toString("base64");
    case "timestamp":
      return (value as Date).toISOString();
    default:
      return escapeText(String(value));
  }
}
