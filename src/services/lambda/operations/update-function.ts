import type { Call } from "../../../core/calls/call.ts";
import { receivePackage } from "../code/upload.ts";
import { newLatest, publish, recordVersion, resolveLayers } from "../configuration/deployment.ts";
import { changeFunction, refOf, requireDeadLetterTarget, requireVersion } from "../configuration/lookup.ts";
import { applySettings, checkArchitectures, checkSettings } from "../configuration/settings.ts";
import { asPending, asUpdating, configuration } from "../configuration/views.ts";
import type { Serves } from "../context.ts";
import { checkRevision, invalidParameter, unsupported } from "../errors.ts";
import { LATEST } from "../model.ts";
import type { FunctionRef } from "../names.ts";

export const updateFunctionConfiguration: Serves<"UpdateFunctionConfiguration"> = async (context, input, call) => {
  const ref = latestRef(input, call);
  checkSettings(input);
  await requireDeadLetterTarget(context.core, input, call);
  return changeFunction(context, ref, call, async (fn, tx) => {
    checkRevision(input.RevisionId, [fn.latest.revisionId], "GetFunction/GetAlias");
    const { code, layers: current } = fn.latest;
    const layers = input.Layers ? await resolveLayers(tx, fn.region, input.Layers, current) : current;
    const settings = applySettings(fn.name, fn.latest.settings, input);
    fn.latest = newLatest({ settings, code, layers }, context.core.clock.nowMs());
    await recordVersion(context, tx, fn, fn.latest);
    return asUpdating(configuration(fn, fn.latest));
  });
};

export const updateFunctionCode: Serves<"UpdateFunctionCode"> = async (context, input, call) => {
  const ref = latestRef(input, call);
  checkArchitectures(input.Architectures);
  if (input.PublishTo) throw unsupported("capacity providers, which PublishTo is for");
  await requireVersion(context.functions, ref, call.tx);
  const upload = await receivePackage(context, "", input, call);
  return changeFunction(context, ref, call, async (fn, tx) => {
    checkRevision(input.RevisionId, [fn.latest.revisionId], "GetFunction/GetAlias");
    const settings = { ...fn.latest.settings, Architectures: input.Architectures ?? fn.latest.settings.Architectures };
    const latest = newLatest({ settings, code: upload.info, layers: fn.latest.layers }, context.core.clock.nowMs());
    if (input.DryRun) return configuration(fn, latest);

    fn.latest = latest;
    await context.packages.add(tx, upload);
    await recordVersion(context, tx, fn, latest);
    if (!input.Publish) return asUpdating(configuration(fn, latest));
    const version = await publish(context, tx, fn);
    return asPending(configuration(fn, version, version.version));
  });
};

function latestRef(input: { FunctionName: string }, call: Call): FunctionRef {
  const ref = refOf(input, call);
  if ((ref.qualifier ?? LATEST) !== LATEST)
    throw invalidParameter("Published versions and aliases cannot be updated. Update $LATEST.");
  return ref;
}
