// The Query protocol: a form in, XML out.

import type { Api } from "../core/calls/api.ts";
import type { AwsError } from "../core/errors.ts";
import { type Fields, JSON_NOTATION, readDocument } from "./document.ts";
import type { Member, OperationModel, Shape, Structure } from "./model.ts";
import { errorParts, type Protocol, type Reply } from "./protocol.ts";
import { malformed } from "./refusals.ts";
import { fromText } from "./text-values.ts";
import { escapeXml, xmlMembers } from "./xml.ts";

const MAX_PARAMETERS = 100_000;
const MAX_NAME_PARTS = 16;

/** The parameters whose dotted names share a beginning. */
interface Branch {
  text?: string;
  children?: Map<string, Branch>;
}

export function parseForm(query: string, body: Buffer): URLSearchParams {
  const text = query && body.length > 0 ? `${query}&${body}` : query || body.toString();
  // Short forms cannot hold that many.
  if (text.length > MAX_PARAMETERS && text.split("&", MAX_PARAMETERS + 1).length > MAX_PARAMETERS) {
    throw malformed(`The request has more than ${MAX_PARAMETERS} parameters.`);
  }
  return new URLSearchParams(text);
}

export function readQuery(api: Api, operation: OperationModel, form: URLSearchParams): Fields {
  const root: Branch = {};
  form.forEach((text, name) => {
    let branch = root;
    for (const part of name.split(".", MAX_NAME_PARTS)) {
      branch.children ??= new Map();
      const child = branch.children.get(part) ?? {};
      branch.children.set(part, child);
      branch = child;
    }
    branch.text = text;
  });
  return readDocument(api, JSON_NOTATION, operation.input, structureOf(operation.input, root));
}

function structureOf(shape: Structure, branch: Branch): Fields {
  const fields: Fields = {};
  for (const member of shape.members) {
    const child = branch.children?.get(member.xmlName ?? member.name) ?? branch.children?.get(member.name);
    if (child) fields[member.jsonName ?? member.name] = documentOf(member.shape, child, member);
  }
  return fields;
}

function documentOf(shape: Shape, branch: Branch | undefined, member?: Member): unknown {
  if (!branch) return undefined;
  switch (shape.kind) {
    case "structure":
      return structureOf(shape, branch);
    case "list":
      return itemsOf(branch, member, shape.valueTag ?? "member").map((item) => documentOf(shape.shape, item));
    case "map":
      return Object.fromEntries(
        itemsOf(branch, member, "entry").map(({ children }) => {
          const key = children?.get(shape.keyTag ?? "key")?.text;
          if (key === undefined) throw malformed(`An entry of ${member?.name ?? "a map"} has no key.`);
          return [key, documentOf(shape.shape, children?.get(shape.valueTag ?? "value") ?? {})];
        }),
      );
    default:
      return fromText(shape, branch.text ?? "");
  }
}

function itemsOf(branch: Branch, member: Member | undefined, wrapper: string): Branch[] {
  const holder = member?.flattened ? branch : branch.children?.get(wrapper);
  if (!holder) return [];
  const numbered = [...(holder.children ?? [])].filter(([position]) => /^\d+$/.test(position));
  // A single item may come without its number. An empty list comes as its bare name.
  if (numbered.length === 0) return holder.text || holder.children ? [holder] : [];
  return numbered.sort(([a], [b]) => Number(a) - Number(b)).map(([, item]) => item);
}

function xmlReply(status: number, api: Api | undefined, root: string, content: string): Reply {
  const xmlns = api?.query ? ` xmlns="${api.query.xmlns}"` : "";
  return { status, headers: { "content-type": "text/xml" }, body: `<${root}${xmlns}>${content}</${root}>` };
}

export const queryProtocol: Protocol = {
  name: "query",

  reply(api: Api, { name, output: shape }: OperationModel, output: Fields, requestId: string): Reply {
    const result = shape.unit ? "" : `<${name}Result>${xmlMembers(shape, output)}</${name}Result>`;
    const metadata = `<ResponseMetadata><RequestId>${requestId}</RequestId></ResponseMetadata>`;
    return xmlReply(200, api, `${name}Response`, result + metadata);
  },

  refuse(api: Api | undefined, error: AwsError, requestId: string): Reply {
    const { status, queryCode, fault } = errorParts(api, error);
    const content = `<Type>${fault}</Type><Code>${queryCode}</Code><Message>${escapeXml(error.message)}</Message>`;
    return xmlReply(status, api, "ErrorResponse", `<Error>${content}</Error><RequestId>${requestId}</RequestId>`);
  },
};
