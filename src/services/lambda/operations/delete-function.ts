import { deleteTags } from "../../../core/aws/tags.ts";
import type { Tx } from "../../../core/database/types.ts";
import { refOf } from "../configuration/lookup.ts";
import type { LambdaContext, Serves } from "../context.ts";
import { conflict, functionNotFound, invalidParameter } from "../errors.ts";
import { dropQualifier, LATEST, type LambdaFunction, versionsOfAlias } from "../model.ts";
import { functionArn, isVersionNumber, refArn } from "../names.ts";

export const deleteFunction: Serves<"DeleteFunction"> = async (context, input, call) => {
  const { core, functions, packages, asyncInvoker } = context;
  const ref = refOf(input, call);
  const { qualifier } = ref;
  if (qualifier === LATEST) throw invalidParameter("$LATEST version cannot be deleted without deleting the function.");
  if (qualifier !== undefined && !isVersionNumber(qualifier)) {
    throw invalidParameter("Deletion of aliases is not currently supported. Use DeleteAlias.");
  }
  await core.db.transact(async (tx) => {
    const fn = await functions.lock(tx, ref);
    if (!fn) throw functionNotFound(refArn(ref));
    if (qualifier !== undefined) return deleteVersion(context, tx, fn, qualifier);
    await functions.delete(tx, fn);
    await packages.release(tx, functionArn(fn));
    await deleteTags(tx, functionArn(fn));
    if (fn.latest.settings.DurableConfig)
      await (await core.registry.port("durable", tx)).forget(tx, fn.region, fn.name);
  }, call.tx);
  if (qualifier === undefined) await asyncInvoker.discardEventsOf(ref, call.tx);
  return { StatusCode: 204 };
};

async function deleteVersion(context: LambdaContext, tx: Tx, fn: LambdaFunction, version: string): Promise<void> {
  const { functions, packages } = context;
  const aliases = [...fn.aliases].filter(([, alias]) => versionsOfAlias(alias).includes(version)).map(([name]) => name);
  if (aliases.length > 0) {
    throw conflict(`Unable to delete version because the following aliases reference it: [${aliases.join(", ")}]`);
  }
  if (!(await functions.findVersion(fn, version, tx))) return;
  dropQualifier(fn, version);
  await functions.deleteVersion(tx, fn, version);
  await functions.save(tx, fn);
  await packages.release(tx, functionArn(fn), version);
}
