// The kinds of value that the attributes of topics and subscriptions hold.
import { isDeeperThan, type JsonObject, parseObject, withoutByteOrderMark } from "../../../core/values/json.ts";
import { unsupported } from "../errors.ts";
import { type Rule, SettingError } from "./attributes.ts";

const MAX_JSON_DEPTH = 200;

export function boolean(value: string, name: string): string {
  const lowerCase = value.toLowerCase();
  if (lowerCase === "true" || lowerCase === "false") return lowerCase;
  throw new SettingError(`${name}: Invalid value [${value}]. Must be true or false.`);
}

export function oneOf(...allowed: string[]): Rule {
  return (value, name) => {
    if (allowed.includes(value)) return value;
    throw new SettingError(`${name}: Invalid value [${value}]. Please use either ${allowed.join(" or ")}`);
  };
}

export function integer(min: number, max: number): Rule {
  return removedIfEmpty((value, name) => {
    if (/^\d+$/.test(value) && Number(value) >= min && Number(value) <= max) return String(Number(value));
    throw new SettingError(`${name}: Invalid value [${value}]. Must be an integer from ${min} to ${max}.`);
  });
}

export function text(maxLength: number): Rule {
  return removedIfEmpty((value, name) => {
    if (value.length <= maxLength && !/\p{Cc}/u.test(value)) return value;
    throw new SettingError(`${name}: Must be at most ${maxLength} characters long, without control characters.`);
  });
}

/** A JSON object, stored as given unless `check` returns other text. An empty object removes it too. */
export function policy(maxBytes: number, check: (policy: JsonObject, text: string, name: string) => string): Rule {
  return removedIfEmpty((value, name) => {
    if (Buffer.byteLength(value) > maxBytes) throw new SettingError(`${name}: Must be at most ${maxBytes} bytes long.`);
    const json = withoutByteOrderMark(value);
    const parsed = parseObject(json);
    if (!parsed || isDeeperThan(MAX_JSON_DEPTH, parsed)) throw new SettingError(`${name}: failed to parse JSON.`);
    return Object.keys(parsed).length === 0 ? undefined : check(parsed, json, name);
  });
}

/** It can only be turned off. */
export const archivePolicy: Rule = policy(4096, (_policy, _text, name) => {
  throw unsupported(`archiving and replay (${name})`);
});

function removedIfEmpty(rule: Rule): Rule {
  return (value, name) => (value === "" ? undefined : rule(value, name));
}
