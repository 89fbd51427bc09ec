import { randomBytes } from "node:crypto";
import type * as V1 from "@aws-sdk/client-api-gateway";
import { badRequest, check, newId } from "../../../gateway/requests.ts";
import { withTags } from "../../../gateway/tags.ts";
import type { ApiKey } from "../keys/store.ts";
import type { Serves } from "../model.ts";
import { applyPatches, type Patchable } from "../patch.ts";

const PATCHABLE: Patchable = { name: "text", description: "text", enabled: "boolean", customerId: "text" };

export const createApiKey: Serves<"CreateApiKey"> = async ({ core, keys }, input, call) => {
  const { name, description, customerId, enabled = false, stageKeys = [] } = input;
  const value = input.value || randomBytes(20).toString("hex");
  if (!/^[ -~]{20,128}$/.test(value))
    throw badRequest("API Key value should be at least 20 and at most 128 characters");
  const createdMs = core.clock.nowMs();
  const key = {
    ...{ id: newId(10), value, name, description, customerId, enabled, createdMs, updatedMs: createdMs },
    stageKeys: stageKeys.map(({ restApiId, stageName }) => `${restApiId}/${stageName}`),
    tags: withTags({}, input.tags),
  };
  checkKey(key);
  await keys.addKey(key, call);
  return describe(key, true);
};

export const getApiKey: Serves<"GetApiKey"> = async ({ keys }, input, call) => {
  return describe(await keys.keys.require(input.apiKey, call), input.includeValue);
};

export const getApiKeys: Serves<"GetApiKeys"> = async ({ keys }, input, call) => {
  const { nameQuery = "", customerId, includeValues } = input;
  const byName = "AND name >= ? AND name < ?";
  const { items, position } = await keys.keys.list(input, call, byName, nameQuery, `${nameQuery}\u{10ffff}`);
  const wanted = items.filter((key) => customerId === undefined || key.customerId === customerId);
  return { items: wanted.map((key) => describe(key, includeValues)), position };
};

export const updateApiKey: Serves<"UpdateApiKey"> = async ({ core, keys }, input, call) => {
  const changed = await keys.changeKey(input.apiKey, call, (key) => {
    applyPatches(key, PATCHABLE, input.patchOperations);
    checkKey(key);
    key.updatedMs = core.clock.nowMs();
  });
  return describe(changed, false);
};

export const deleteApiKey: Serves<"DeleteApiKey"> = ({ keys }, input, call) => {
  return keys.deleteKey(input.apiKey, call);
};

function checkKey({ name, description }: ApiKey): void {
  check(["name", name, { max: 1024, pattern: /^(?:\P{Cc}*)$/u }], ["description", description, { max: 125_000 }]);
}

function describe({ createdMs, updatedMs, value, ...key }: ApiKey, withValue: boolean | undefined): V1.ApiKey {
  return {
    ...key,
    value: withValue ? value : undefined,
    createdDate: new Date(createdMs),
    lastUpdatedDate: new Date(updatedMs),
  };
}
