import { randomUUID } from "node:crypto";
import { checkConstraints } from "../../../core/aws/constraints.ts";
import { containerImagesRefused, receivePackage } from "../code/upload.ts";
import { newLatest, publish, recordVersion, resolveLayers } from "../configuration/deployment.ts";
import { refOf, requireDeadLetterTarget } from "../configuration/lookup.ts";
import { runtimeFamily } from "../configuration/runtime-names.ts";
import { applySettings, checkArchitectures, checkSettings, defaultSettings } from "../configuration/settings.ts";
import { addTags } from "../configuration/tagging.ts";
import { asPending, configuration } from "../configuration/views.ts";
import type { Serves } from "../context.ts";
import { conflict, invalidParameter, unsupported } from "../errors.ts";
import type { LambdaFunction } from "../model.ts";
import { functionArn, isPlainName } from "../names.ts";

export const createFunction: Serves<"CreateFunction"> = async (context, input, call) => {
  const { core, functions, packages } = context;
  checkConstraints([
    ["functionName", input.FunctionName, { min: 1, max: 140 }],
    ["packageType", input.PackageType, { oneOf: ["Image", "Zip"] }],
  ]);
  const { region, name, qualifier } = refOf(input, call);
  checkSettings(input);
  checkArchitectures(input.Architectures);
  if (!isPlainName(name) || qualifier !== undefined) {
    throw invalidParameter(
      "A function's name must have 1 to 64 letters, digits, hyphens or underscores, and no qualifier.",
    );
  }
  if (input.PackageType === "Image") throw containerImagesRefused();
  if (input.CodeSigningConfigArn) throw unsupported("code signing");
  if (input.TenancyConfig) throw unsupported("tenant isolation");
  if (input.PublishTo) throw unsupported("capacity providers, which PublishTo is for");
  const { Runtime, Role } = input;
  if (!Runtime || (!input.Handler && runtimeFamily(Runtime) !== "provided")) {
    throw invalidParameter(
      "Runtime and Handler are mandatory parameters for functions created with deployment packages.",
    );
  }
  const settings = applySettings(name, defaultSettings(name, { ...input, Runtime, Role }), input);
  settings.Architectures = input.Architectures ?? settings.Architectures;
  await requireDeadLetterTarget(core, input, call);
  const upload = await receivePackage(context, "code.", input.Code, call);

  return core.db.transact(async (tx) => {
    if (await functions.lock(tx, { region, name })) throw conflict(`Function already exist: ${name}`);
    const layers = await resolveLayers(tx, region, input.Layers ?? [], []);
    const fn: LambdaFunction = {
      region,
      name,
      latest: newLatest({ settings, code: upload.info, layers }, core.clock.nowMs()),
      lastVersionNumber: 0,
      lastPublishedDigest: undefined,
      reserved: undefined,
      allowsRecursion: false,
      aliases: new Map(),
      invokeConfigs: new Map(),
      urls: new Map(),
      provisioned: new Map(),
      policies: new Map(),
      runtimeManagement: new Map(),
    };
    await packages.add(tx, upload);
    await recordVersion(context, tx, fn, fn.latest);
    const version = input.Publish ? await publish(context, tx, fn) : fn.latest;
    if (input.Tags) await addTags(tx, functionArn(fn), input.Tags);
    await functions.save(tx, fn);
    return { ...asPending(configuration(fn, version)), RevisionId: randomUUID() };
  }, call.tx);
};
