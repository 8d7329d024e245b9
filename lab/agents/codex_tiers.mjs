// Three turns of one thread, the second on the fast tier. `codex exec` cannot change a thread's
// tier, so this drives the app server as Codex's own front ends do.
import { spawn } from "node:child_process";
import { createInterface } from "node:readline";

const server = spawn("codex", ["app-server"], { stdio: ["pipe", "pipe", "inherit"] });
const send = (method, params) =>
  server.stdin.write(`${JSON.stringify({ id: method, method, params })}\n`);
const input = [{ type: "text", text: process.env.PROMPT }];
const tiers = [undefined, "priority", null];
let threadId;

send("initialize", { clientInfo: { name: "lab", version: "1" } });
for await (const line of createInterface(server.stdout)) {
  const { id, method, result, error } = JSON.parse(line);
  if (error) throw new Error(error.message);
  if (id === "initialize") send("thread/start", {});
  if (id === "thread/start") threadId = result.thread.id;
  if (id === "thread/start" || method === "turn/completed") {
    if (tiers.length) send("turn/start", { threadId, input, serviceTier: tiers.shift() });
    else server.stdin.end();
  }
}
