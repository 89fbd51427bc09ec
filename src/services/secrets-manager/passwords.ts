import { randomInt } from "node:crypto";
import type { GetRandomPasswordRequest } from "@aws-sdk/client-secrets-manager";
import { invalidParameter } from "./errors.ts";

const LETTERS = "abcdefghijklmnopqrstuvwxyz";
const PUNCTUATION = "!\"#$%&'()*+,-./:;<=>?@[\\]^_`{|}~";

export function randomPassword(input: GetRandomPasswordRequest): string {
  const { PasswordLength = 32, ExcludeCharacters = "", RequireEachIncludedType = true } = input;
  const allowed = (characters: string): string[] => [...characters].filter((one) => !ExcludeCharacters.includes(one));
  const types = [
    input.ExcludeLowercase ? "" : LETTERS,
    input.ExcludeUppercase ? "" : LETTERS.toUpperCase(),
    input.ExcludeNumbers ? "" : "0123456789",
    input.ExcludePunctuation ? "" : PUNCTUATION,
  ]
    .map(allowed)
    .filter((type) => type.length > 0);
  const all = [...types.flat(), ...allowed(input.IncludeSpace ? " " : "")];
  if (all.length === 0) throw invalidParameter("All characters have been excluded from selection.");
  const required = RequireEachIncludedType ? types : [];
  if (PasswordLength < required.length)
    throw invalidParameter("Password length is too short based on the required types.");
  const pick = (characters: string[]): string => characters[randomInt(characters.length)] as string;
  const password = Array.from({ length: PasswordLength - required.length }, () => pick(all));
  for (const type of required) password.splice(randomInt(password.length + 1), 0, pick(type));
  return password.join("");
}
