// Undo the last turn of the only session, as /undo does in OpenCode's terminal interface.
import { spawn } from "node:child_process";
import { createInterface } from "node:readline";

const server = spawn("opencode", ["serve", "--port", "8401"]);
for await (const line of createInterface(server.stdout)) if (line.includes("listening")) break;

async function ask(path, body) {
  const post = { method: "POST", headers: { "content-type": "application/json" } };
  const options = body && { ...post, body: JSON.stringify(body) };
  const response = await fetch(`http://127.0.0.1:8401/session${path}`, options);
  if (!response.ok) throw new Error(`${path}: ${response.status}`);
  return response.json();
}

const [{ id }] = await ask("");
const prompt = (await ask(`/${id}/message`)).findLast(({ info }) => info.role === "user");
await ask(`/${id}/revert`, { messageID: prompt.info.id });
process.exit();
