// A turn, a branch, and a turn in the branch, through the server behind Hermes's own front ends.
import { spawn } from "node:child_process";
import { createInterface } from "node:readline";

const server = spawn("python", ["-m", "tui_gateway.entry"], { stdio: ["pipe", "pipe", "inherit"] });
const send = (method, params) =>
  server.stdin.write(`${JSON.stringify({ jsonrpc: "2.0", id: method, method, params })}\n`);
let session_id;
let turns = 0;

send("session.create", { cwd: process.cwd() });
for await (const line of createInterface(server.stdout)) {
  const { result, params, error } = JSON.parse(line);
  if (error) throw new Error(error.message);
  if (result?.session_id) {
    session_id = result.session_id;
    send("prompt.submit", { session_id, text: process.env.PROMPT });
  }
  if (params?.type === "message.complete") {
    if (++turns === 1) send("session.branch", { session_id });
    else setTimeout(() => server.stdin.end(), 3000);
  }
}
