// Fork the only session, as /fork does in Copilot's terminal interface.
import { spawn } from "node:child_process";
import { readdirSync } from "node:fs";

const sessions = readdirSync(`${process.env.HOME}/.copilot/session-state`);
const params = { sessionId: sessions.find((name) => !name.startsWith(".")) };
const request = JSON.stringify({ jsonrpc: "2.0", id: 1, method: "sessions.fork", params });
const server = spawn("copilot", ["--headless", "--stdio"], { stdio: ["pipe", "pipe", "inherit"] });

server.stdin.write(`Content-Length: ${request.length}\r\n\r\n${request}`);
for await (const chunk of server.stdout) {
  if (chunk.includes('"error"')) throw new Error(chunk);
  if (chunk.includes('"result"')) process.exit();
}
throw new Error("The server gave no answer.");
