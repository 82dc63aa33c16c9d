// Solves a DIMACS file of any size, plain or compressed, and answers as a SAT Competition solver does.

import { createReadStream } from "node:fs";
import { once } from "node:events";
import { parseArgs } from "node:util";
import { createClient } from "@connectrpc/connect";
import { createGrpcTransport } from "@connectrpc/connect-node";
import { Reason, Solver, Status } from "./generated/satfolio/v1/satfolio_pb.js";

const USAGE = "usage: node solve.js FILE [--server http://HOST:PORT | https://HOST:PORT] [--timeout SECONDS]";
const CHUNK_BYTES = 1 << 20;
const LITERALS_A_LINE = 16;

// The options, the data, and last the size, by which the daemon knows that nothing is missing.
async function* upload(file, timeoutSeconds) {
  yield { part: { case: "options", value: { timeoutSeconds } } };
  for await (const data of file) yield { part: { case: "data", value: data } };
  yield { part: { case: "size", value: BigInt(file.bytesRead) } };
}

async function solve(path, server, timeoutSeconds, token) {
  const { protocol, hostname } = new URL(server);
  if (token && protocol !== "https:" && !["localhost", "127.0.0.1", "[::1]"].includes(hostname)) {
    throw new Error("the token would cross the network in the clear: use https://");
  }
  const file = createReadStream(path, { highWaterMark: CHUNK_BYTES });
  await once(file, "open");
  const client = createClient(Solver, createGrpcTransport({ baseUrl: server }));
  const headers = token ? { authorization: `Bearer ${token}` } : {};
  const parts = [];
  let result;
  for await (const { event } of client.solveChunked(upload(file, timeoutSeconds), { headers })) {
    if (event.case === "assignment") parts.push(event.value);
    if (event.case === "result") result = event.value;
  }
  return { ...result, assignment: Buffer.concat(parts) };
}

// One bit for each variable, the lowest first.
function* valueLines({ assignment, variables }) {
  for (let first = 0; first < variables; first += LITERALS_A_LINE) {
    let line = "v";
    for (let bit = first; bit < Math.min(first + LITERALS_A_LINE, variables); bit++) {
      line += ` ${(assignment[bit >> 3] >> (bit & 7)) & 1 ? "" : "-"}${bit + 1}`;
    }
    yield line;
  }
  yield "v 0";
}

async function main() {
  const { values, positionals } = parseArgs({
    allowPositionals: true,
    options: {
      server: { type: "string", default: "http://127.0.0.1:50051" },
      timeout: { type: "string", default: "0" }, // The daemon's default.
    },
  });
  if (positionals.length !== 1 || !/^https?:\/\//.test(values.server)) throw new Error(USAGE);
  const result = await solve(positionals[0], values.server, Number(values.timeout), process.env.SATFOLIO_TOKEN);
  for (const warning of result.warnings) console.log(`c warning: ${warning}`);
  switch (result.status) {
    case Status.SAT:
      console.log("s SATISFIABLE");
      for (const line of valueLines(result)) {
        if (!process.stdout.write(`${line}\n`)) await once(process.stdout, "drain");
      }
      return 10;
    case Status.UNSAT:
      console.log("s UNSATISFIABLE");
      return 20;
    default:
      console.log(`c ${Reason[result.reason]}\ns UNKNOWN`);
      return 0;
  }
}

try {
  process.exitCode = await main();
} catch (error) {
  console.error(error.message);
  process.exitCode = 1;
}
