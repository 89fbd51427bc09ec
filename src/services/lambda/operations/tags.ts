import { randomUUID } from "node:crypto";
import { formatArn, lastPartOf, parseArn } from "../../../core/aws/arn.ts";
import { checkConstraints } from "../../../core/aws/constraints.ts";
import { deleteTags, listTags as readTags } from "../../../core/aws/tags.ts";
import { asMillrace, type Call } from "../../../core/calls/call.ts";
import { dispatch } from "../../../core/calls/dispatcher.ts";
import type { Tx } from "../../../core/database/types.ts";
import type { AwsError } from "../../../core/errors.ts";
import { changeFunction, requireFunction } from "../configuration/lookup.ts";
import { addTags } from "../configuration/tagging.ts";
import type { LambdaContext, Serves } from "../context.ts";
import { invalidParameter, isError, notFound, unsupported } from "../errors.ts";
import { type FunctionRef, functionArn, parseFunctionRef, REGION_PATTERN, whole } from "../names.ts";

const TAGGABLE = whole(
  String.raw`arn:(aws[a-zA-Z-]*):lambda:${REGION_PATTERN}:\d{12}:(function:[a-zA-Z0-9-_]+(:(\$LATEST|[a-zA-Z0-9-_]+))?|layer:([a-zA-Z0-9-_]+)|code-signing-config:csc-[a-z0-9]{17}|event-source-mapping:[0-9a-fA-F]{8}-[0-9a-fA-F]{4}-[0-9a-fA-F]{4}-[0-9a-fA-F]{4}-[0-9a-fA-F]{12}|capacity-provider:[a-zA-Z0-9-_]+)`,
);

export const tagResource: Serves<"TagResource"> = (context, input, call) => {
  return changeTags(context, input.Resource, call, (tx, arn) => {
    if (Object.keys(input.Tags).length === 0)
      throw invalidParameter("An error occurred and the request cannot be processed.");
    return addTags(tx, arn, input.Tags);
  });
};

export const untagResource: Serves<"UntagResource"> = (context, input, call) => {
  return changeTags(context, input.Resource, call, (tx, arn) => deleteTags(tx, arn, input.TagKeys));
};

export const listTags: Serves<"ListTags"> = async (context, { Resource }, call) => {
  const ref = functionOf(Resource, call);
  await (ref ? requireFunction(context.functions, ref, call.tx) : requireMapping(context, Resource, call));
  return { Tags: Object.fromEntries(await readTags(call.tx ?? context.core.db, ref ? functionArn(ref) : Resource)) };
};

function changeTags(
  context: LambdaContext,
  arn: string,
  call: Call,
  change: (tx: Tx, arn: string) => Promise<void>,
): Promise<void> {
  const ref = functionOf(arn, call);
  if (ref) {
    return changeFunction(context, ref, call, (fn, tx) => {
      fn.latest.revisionId = randomUUID();
      return change(tx, functionArn(fn));
    });
  }
  return context.core.db.transact(async (tx) => {
    await requireMapping(context, arn, { ...call, tx });
    await change(tx, arn);
  }, call.tx);
}

/** Undefined for an event source mapping, the one other thing here that has tags. */
function functionOf(arn: string, call: Call): FunctionRef | undefined {
  if (!arn.startsWith(formatArn("lambda", call.region, "function:"))) {
    checkConstraints([["resource", arn, { min: 1, max: 256, pattern: TAGGABLE }]]);
  }
  const [kind] = parseArn(arn)?.resource.split(":") ?? [];
  if (kind === "event-source-mapping") return undefined;
  if (kind === "capacity-provider") throw notFound(`Capacity provider not found: ${arn}`);
  if (kind === "code-signing-config") throw unsupported("code signing");
  if (kind === "layer") throw invalidParameter("Tags on layers are not supported.");
  const ref = parseFunctionRef(call.region, arn);
  if (ref.qualifier === undefined) return ref;
  throw invalidParameter("Tags on function aliases and versions are not supported. Please specify a function ARN.");
}

async function requireMapping({ core }: LambdaContext, arn: string, call: Call): Promise<void> {
  const UUID = lastPartOf(arn);
  const missing = (): AwsError => notFound(`Event source mapping not found: ${arn}`);
  if (arn !== formatArn("lambda", call.region, `event-source-mapping:${UUID}`)) throw missing();
  await dispatch(core, "lambda", "GetEventSourceMapping", { UUID }, asMillrace(call.region, call.tx)).catch((error) => {
    throw isError(error, "ResourceNotFoundException") ? missing() : error;
  });
}
