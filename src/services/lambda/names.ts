// How requests name a function: `name`, `name:qualifier`, a partial ARN or a full one.
import { ACCOUNT_ID, formatArn } from "../../core/aws/arn.ts";
import { checkConstraints } from "../../core/aws/constraints.ts";
import { AwsError } from "../../core/errors.ts";
import { invalidParameter, notFound } from "./errors.ts";
import { LATEST } from "./model.ts";

// The messages quote these patterns, so they are spelt as in AWS's model.
export const REGION_PATTERN = String.raw`(eusc-)?[a-z]{2}((-gov)|(-iso([a-z]?)))?-[a-z]+-\d{1}`;
export const REGION = whole(REGION_PATTERN);
const NAME = whole(
  String.raw`(arn:(aws[a-zA-Z-]*)?:lambda:)?(${REGION_PATTERN}:)?(\d{12}:)?(function:)?([a-zA-Z0-9-_\.]+)(:(\$LATEST(\.PUBLISHED)?|[a-zA-Z0-9-_]+))?`,
);
const QUALIFIER = whole(String.raw`\$(LATEST(\.PUBLISHED)?)|[a-zA-Z0-9-_$]+`);
export const OPTIONAL_ARN = whole("(arn:(aws[a-zA-Z-]*)?:[a-z0-9-.]+:.*)|()");
const PLAIN_NAME = /^[\w-]{1,64}$/;

export interface FunctionKey {
  region: string;
  name: string;
}

export interface FunctionRef extends FunctionKey {
  qualifier: string | undefined;
}

export function whole(pattern: string): RegExp {
  return new RegExp(`^(?:${pattern})$`);
}

export function isPlainName(name: string): boolean {
  return PLAIN_NAME.test(name);
}

export function parseFunctionRef(region: string, functionName: string, givenQualifier?: string): FunctionRef {
  if (givenQualifier === undefined && isPlainName(functionName))
    return { region, name: functionName, qualifier: undefined };
  // Regions are not limited to AWS's here, so the caller's own is put in a form that the pattern takes.
  const ownPrefix = `arn:aws:lambda:${region}:`;
  const isOwn = functionName.startsWith(ownPrefix) && !REGION.test(region);
  const text = isOwn ? functionName.slice(ownPrefix.length) : functionName;
  checkConstraints([
    ["functionName", text, { min: 1, max: 256, pattern: NAME }],
    ["qualifier", givenQualifier, { min: 1, max: 128, pattern: QUALIFIER }],
  ]);

  const groups = NAME.exec(text) ?? [];
  const [arnRegion, account] = [groups[3]?.slice(0, -1), groups[9]?.slice(0, -1)];
  const [name = "", qualifier] = [groups[11], groups[13]];
  if (arnRegion !== undefined && arnRegion !== region) {
    throw notFound(`Functions from '${arnRegion}' are not reachable in this region ('${region}')`);
  }
  if (account !== undefined && account !== ACCOUNT_ID) {
    const message = `${functionName} belongs to another account. Millrace's account is ${ACCOUNT_ID}.`;
    throw new AwsError("AccessDeniedException", message, { status: 403 });
  }
  if (qualifier !== undefined && givenQualifier !== undefined && qualifier !== givenQualifier) {
    throw invalidParameter("The derived qualifier from the function name does not match the specified qualifier.");
  }
  return { region, name, qualifier: qualifier ?? givenQualifier };
}

export function functionArn({ region, name }: FunctionKey, qualifier?: string): string {
  return formatArn("lambda", region, qualifier === undefined ? `function:${name}` : `function:${name}:${qualifier}`);
}

export function refArn(ref: FunctionRef): string {
  return functionArn(ref, ref.qualifier);
}

/** With `$LATEST` where there is no qualifier. */
export function qualifiedArn(ref: FunctionKey & { qualifier: string | null | undefined }): string {
  return functionArn(ref, ref.qualifier ?? LATEST);
}

/** The ARN for a name as a request gives it. One that is malformed comes back as it is. */
export function arnOfName(region: string, functionName: string, qualifier?: string): string {
  try {
    return refArn(parseFunctionRef(region, functionName, qualifier));
  } catch {
    return functionName;
  }
}

export function isVersionNumber(qualifier: string): boolean {
  return /^\d+$/.test(qualifier);
}
