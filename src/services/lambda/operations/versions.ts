import { checkConstraints } from "../../../core/aws/constraints.ts";
import { toPage } from "../../../core/aws/paging.ts";
import { publish } from "../configuration/deployment.ts";
import { markerKey, pageSize } from "../configuration/listing.ts";
import { changeFunction, refOf, requireFunction } from "../configuration/lookup.ts";
import { configuration, listedConfiguration } from "../configuration/views.ts";
import type { Serves } from "../context.ts";
import { checkRevision, invalidParameter, unsupported } from "../errors.ts";

export const publishVersion: Serves<"PublishVersion"> = (context, input, call) => {
  checkConstraints([["description", input.Description, { max: 256 }]]);
  if (input.PublishTo) throw unsupported("capacity providers, which PublishTo is for");
  return changeFunction(context, refOf(input, call), call, async (fn, tx) => {
    checkRevision(input.RevisionId, [fn.latest.revisionId], "GetFunction/GetAlias");
    const { digest } = fn.latest.code;
    if (input.CodeSha256 !== undefined && input.CodeSha256 !== digest) {
      throw invalidParameter(
        `CodeSHA256 (${input.CodeSha256}) is different from current CodeSHA256 in $LATEST (${digest}). Please try again with the CodeSHA256 in $LATEST.`,
      );
    }
    const version = await publish(context, tx, fn, input.Description);
    return configuration(fn, version, version.version);
  });
};

export const listVersionsByFunction: Serves<"ListVersionsByFunction"> = async ({ core, functions }, input, call) => {
  const size = pageSize(input);
  const [after] = markerKey<[number]>(input, [-1]);
  const fn = await requireFunction(functions, refOf(input, call), call.tx);
  const published = await functions.listVersions(call.tx ?? core.db, fn, after, size + 1);
  const page = toPage(after < 0 ? [fn.latest, ...published] : published, size, ({ version }) => [Number(version) || 0]);
  return { Versions: page.items.map((one) => listedConfiguration(fn, one, one.version)), NextMarker: page.nextToken };
};
