// Dashboards are stored, and nothing draws them.
import { decodeToken, toPage } from "../../../core/aws/paging.ts";
import { deleteTags } from "../../../core/aws/tags.ts";
import { AwsError } from "../../../core/errors.ts";
import { isObject, parseObject, withoutByteOrderMark } from "../../../core/values/json.ts";
import { dashboardArn } from "../alarm.ts";
import type { Serves } from "../context.ts";
import { invalidToken } from "../errors.ts";
import { tagResource } from "./tags.ts";

const PAGE_SIZE = 1000;
const MAX_WIDGETS = 500;

export const putDashboard: Serves<"PutDashboard"> = async (
  context,
  { DashboardName: name, DashboardBody, Tags },
  call,
) => {
  if (!/^[\w-]+$/.test(name)) {
    throw new AwsError(
      "InvalidParameterValueException",
      "The value for field DashboardName contains invalid characters. It can only contain alphanumerics, dash (-) and underscore (_).",
    );
  }
  const body = withoutByteOrderMark(DashboardBody);
  const widgets = parseObject(body)?.widgets;
  if (!Array.isArray(widgets) || widgets.length > MAX_WIDGETS || !widgets.every(isObject)) {
    const message = `The field DashboardBody must be a JSON object with a list of at most ${MAX_WIDGETS} widgets.`;
    throw new AwsError("DashboardInvalidInputError", message);
  }
  await context.db.transact(async (tx) => {
    const values = [body, context.clock.nowMs(), name];
    await tx.lock(dashboardArn(name));
    if (await tx.run("UPDATE dashboards SET body = ?, modified_ms = ? WHERE name = ?", ...values)) return;
    await tx.run("INSERT INTO dashboards (body, modified_ms, name) VALUES (?, ?, ?)", ...values);
    if (Tags) await tagResource(context, { ResourceARN: dashboardArn(name), Tags }, { ...call, tx });
  }, call.tx);
  return { DashboardValidationMessages: [] };
};

export const getDashboard: Serves<"GetDashboard"> = async ({ db }, { DashboardName }, { tx }) => {
  const row = await (tx ?? db).get<{ body: string }>("SELECT body FROM dashboards WHERE name = ?", DashboardName);
  if (!row) throw new AwsError("DashboardNotFoundError", `Dashboard ${DashboardName} does not exist`);
  return { DashboardName, DashboardArn: dashboardArn(DashboardName), DashboardBody: row.body };
};

export const listDashboards: Serves<"ListDashboards"> = async (
  { db },
  { DashboardNamePrefix: prefix = "", NextToken },
  { tx },
) => {
  const [after] = decodeToken<[string]>(NextToken, [""], invalidToken);
  const rows = await (tx ?? db).all<{ name: string; modified_ms: number; size: number }>(
    `SELECT name, modified_ms, octet_length(body) AS size FROM dashboards
     WHERE name >= ? AND name > ? AND name < ? ORDER BY name LIMIT ${PAGE_SIZE + 1}`,
    prefix,
    after,
    `${prefix}~`,
  );
  const { items, nextToken } = toPage(rows, PAGE_SIZE, ({ name }) => [name]);
  const DashboardEntries = items.map(({ name, modified_ms, size }) => ({
    DashboardName: name,
    DashboardArn: dashboardArn(name),
    LastModified: new Date(modified_ms),
    Size: size,
  }));
  return { DashboardEntries, NextToken: nextToken };
};

export const deleteDashboards: Serves<"DeleteDashboards"> = ({ db }, { DashboardNames }, call) => {
  return db.transact(async (tx) => {
    await tx.run("DELETE FROM dashboards WHERE name = ANY(?)", DashboardNames);
    for (const name of DashboardNames) await deleteTags(tx, dashboardArn(name));
  }, call.tx);
};
