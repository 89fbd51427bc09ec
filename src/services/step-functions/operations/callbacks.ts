import { checkConstraints } from "../../../core/aws/constraints.ts";
import type { Call } from "../../../core/calls/call.ts";
import { AwsError } from "../../../core/errors.ts";
import type { Context, Serves } from "../context.ts";
import { isToken } from "../executions/ids.ts";
import { traceCallback } from "../executions/tracing.ts";
import type { Result } from "../interpreter/frame.ts";
import { textToKeep } from "../language/json.ts";
import { checkFailure, readPayload } from "../requests/checks.ts";
import { invalidToken } from "../requests/errors.ts";
import { tell } from "../standard/tasks.ts";
import { lockTask } from "../store/tasks.ts";

function checkToken(taskToken: string): void {
  checkConstraints([["taskToken", taskToken, { min: 1, max: 2048 }]]);
  if (!isToken(taskToken)) throw invalidToken();
}

/** Without a result, it is a heartbeat. */
function answer(context: Context, taskToken: string, call: Call, result?: Result): Promise<void> {
  return context.db.transact(async (tx) => {
    const task = await lockTask(tx, taskToken);
    const awaitsAnswer = task?.takesCallback || task?.childArn !== undefined;
    if (!task || !awaitsAnswer || task.activityArn || task.news?.result || task.news?.early) {
      throw new AwsError("TaskTimedOut", "Task Timed Out: 'Provided task does not exist anymore'");
    }
    if (result) await traceCallback(context, tx, task.executionId, result);
    // An answered `.sync` task stops watching its child, whose end would replace the answer.
    const answered = result ? { ...task, childArn: undefined } : task;
    await tell(context, tx, answered, {
      heartbeatMs: context.clock.nowMs(),
      [task.stage === "waiting" ? "result" : "early"]: result,
    });
  }, call.tx);
}

export const sendTaskSuccess: Serves<"SendTaskSuccess"> = (context, { taskToken, output }, call) => {
  checkToken(taskToken);
  return answer(context, taskToken, call, { output: readPayload(output, "output"), text: textToKeep(output) });
};

export const sendTaskFailure: Serves<"SendTaskFailure"> = (context, { taskToken, error, cause }, call) => {
  checkFailure(error, cause);
  checkToken(taskToken);
  return answer(context, taskToken, call, { failure: { error, cause } });
};

export const sendTaskHeartbeat: Serves<"SendTaskHeartbeat"> = (context, { taskToken }, call) => {
  checkToken(taskToken);
  return answer(context, taskToken, call);
};
