// Runs the hookseal binary on free loopback ports, with a data directory of its own.

import { spawn, type ChildProcessByStdio } from "node:child_process";
import { randomBytes } from "node:crypto";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { createInterface } from "node:readline";
import type { Readable } from "node:stream";
import { fileURLToPath } from "node:url";

import type { Optional } from "../params.js";

export type TestServerOptions = Optional<{
  /** The path of a config file, such as the one that you deploy. */
  configFile: string | URL;
  /** In place of `configFile`: the config as an object, or as YAML. */
  config: object | string;
  /** Variables for the server, such as the secrets that the config names. It inherits the rest, except HOOKSEAL_*. */
  env: Readonly<Record<string, string>>;
  /** More flags for `hookseal serve`. */
  args: readonly string[];
}>;

export interface ServerProcess {
  address: string;
  ingressUrl: string;
  /** The lines that the server has logged. */
  logs: string[];
  stop: () => Promise<void>;
}

export async function startProcess(options: TestServerOptions): Promise<ServerProcess> {
  const binary = process.env.HOOKSEAL_BIN?.trim() || "hookseal";
  const dir = mkdtempSync(join(tmpdir(), "hookseal-test-"));
  const removeData = (): void => rmSync(dir, { recursive: true, force: true, maxRetries: 5 });
  // An inherited HOOKSEAL_REDIS or HOOKSEAL_DATA would point the tests at real events.
  const inherited = Object.entries(process.env).filter(([name]) => !name.startsWith("HOOKSEAL_"));
  const env = { ...Object.fromEntries(inherited), ...options.env };
  let child: ChildProcessByStdio<null, null, Readable>;
  try {
    child = spawn(binary, serveArgs(options, dir), { env, stdio: ["ignore", "ignore", "pipe"] });
  } catch (error) {
    removeData();
    throw error;
  }
  const closed = new Promise((resolve) => child.once("close", resolve));
  const kill = (): void => void child.kill("SIGKILL");
  process.once("exit", kill).once("exit", removeData);
  const stop = async (): Promise<void> => {
    process.off("exit", kill).off("exit", removeData);
    kill();
    await closed;
    removeData();
  };

  const logs: string[] = [];
  return new Promise<ServerProcess>((resolve, reject) => {
    createInterface(child.stderr).on("line", (line) => {
      logs.push(line);
      if (!line.includes('"msg":"listening"')) return;
      const { address, ingress } = JSON.parse(line) as { address: string; ingress: string };
      resolve({ address, ingressUrl: `http://${ingress}`, logs, stop });
    });
    child.once("error", (cause) => reject(cannotRun(binary, cause)));
    void closed.then(() => reject(new Error(`the test server did not start:\n${logs.join("\n")}`)));
  }).catch(async (error: unknown) => {
    await stop();
    throw error;
  });
}

function serveArgs({ config, configFile, args = [] }: TestServerOptions, dir: string): string[] {
  const write = (name: string, text: string): string => {
    writeFileSync(join(dir, name), text);
    return join(dir, name);
  };
  const file = configFile ?? write("hookseal.yaml", typeof config === "string" ? config : JSON.stringify(config ?? {}));
  return [
    "serve",
    "--listen=127.0.0.1:0",
    "--ingress-listen=127.0.0.1:0",
    `--data=${join(dir, "data")}`,
    `--config=${typeof file === "string" ? file : fileURLToPath(file)}`,
    // These two let a test make endpoints at run time, and push to a server of its own.
    `--key-file=${write("keys", `hskey_${randomBytes(32).toString("hex")}`)}`,
    "--push-allow=127.0.0.0/8",
    ...args,
  ];
}

function cannotRun(binary: string, cause: Error): Error {
  return new Error(
    `cannot run ${JSON.stringify(binary)} (${cause.message}). Install the server with "go install ./cmd/hookseal" ` +
      "in a clone of https://github.com/hookseal/hookseal, and put it on PATH or set HOOKSEAL_BIN to its path",
    { cause },
  );
}
