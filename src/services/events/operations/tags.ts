import { parseArn } from "../../../core/aws/arn.ts";
import { deleteTags, listTags } from "../../../core/aws/tags.ts";
import type { Call } from "../../../core/calls/call.ts";
import type { Tx } from "../../../core/database/types.ts";
import { buses } from "../buses/store.ts";
import type { EventsContext, Serves } from "../context.ts";
import { notFound } from "../errors.ts";
import { addTags, busNamed, ruleNamed } from "../requests.ts";
import { lockRule, requireRule, ruleArn } from "../rules/store.ts";

export const tagResource: Serves<"TagResource"> = (context, { ResourceARN, Tags }, call) => {
  return withResource(context, ResourceARN, call, (tx) => addTags(tx, ResourceARN, Tags));
};

export const untagResource: Serves<"UntagResource"> = (context, { ResourceARN, TagKeys }, call) => {
  return withResource(context, ResourceARN, call, (tx) => deleteTags(tx, ResourceARN, TagKeys));
};

export const listTagsForResource: Serves<"ListTagsForResource"> = async (context, { ResourceARN }, call) => {
  const tags = await withResource(context, ResourceARN, call, (tx) => listTags(tx, ResourceARN));
  return { Tags: tags.map(([Key, Value]) => ({ Key, Value })) };
};

/** Only buses and rules have tags. */
function withResource<Result>(
  { core }: EventsContext,
  arn: string,
  call: Call,
  body: (tx: Tx) => Promise<Result>,
): Promise<Result> {
  const [kind, ...names] = parseArn(arn)?.resource.split("/") ?? [];
  return core.db.transact(async (tx) => {
    if (kind === "event-bus") {
      await buses.requireLocked(tx, busNamed(arn, call));
    } else {
      const rule = kind === "rule" && ruleNamed(names.at(-1) ?? "", names.at(-2), call);
      if (!rule || ruleArn(rule) !== arn) throw notFound(`${arn} is not a bus or a rule in ${call.region}.`);
      await lockRule(tx, rule);
      await requireRule(tx, rule);
    }
    return body(tx);
  }, call.tx);
}
