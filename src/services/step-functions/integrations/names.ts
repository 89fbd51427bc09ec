// An `aws-sdk:` task spells names as AWS's SDK for Java does, and an optimized task as the API does.
import type { Member } from "../../../wire/model.ts";

/** Every call of a task asks for all the members of its request. `null` is a keyword in Java. */
const sdkNames = new Map([["NULL", "Nul"]]);

export function apiName({ name }: Pick<Member, "name">): string {
  return name.charAt(0).toUpperCase() + name.slice(1);
}

/** An acronym counts as a word: `MD5OfBody` is `Md5OfBody`, and DynamoDB's `BOOL` is `Bool`. */
export function sdkName(member: Pick<Member, "name">): string {
  let name = sdkNames.get(member.name);
  if (name === undefined) {
    name = apiName(member).replace(/(?<=[A-Z])[A-Z](?![a-z])/g, (letter) => letter.toLowerCase());
    sdkNames.set(member.name, name);
  }
  return name;
}
