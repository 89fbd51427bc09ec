import type { Serves } from "../context.ts";
import { randomPassword } from "../passwords.ts";

export const getRandomPassword: Serves<"GetRandomPassword"> = (_core, input) => {
  return { RandomPassword: randomPassword(input) };
};
