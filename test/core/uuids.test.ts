import { expect, test } from "vitest";
import { newUuid } from "../../src/core/values/uuids.ts";

test("UUIDs are of version 4, all differ, and take every digit wherever one is free", () => {
  const uuids = Array.from({ length: 5000 }, newUuid);
  expect(new Set(uuids).size).toBe(uuids.length);
  const seenAt = (position) => [...new Set(uuids.map((uuid) => uuid[position]))].sort().join("");
  const allowed = { x: "0123456789abcdef", y: "89ab" };
  const form = [..."xxxxxxxx-xxxx-4xxx-yxxx-xxxxxxxxxxxx"];
  expect(form.map((_, position) => seenAt(position))).toEqual(form.map((mark) => allowed[mark] ?? mark));
  expect(uuids.filter((uuid) => uuid.length !== form.length)).toEqual([]);
});
