// A ScriptedModel on a sandbox's own loopback, which the test outside still plays. This file is
// both ends: the program that runs inside, and the object that passes the test's calls on to it.
import { createInterface } from "node:readline";
import { fileURLToPath } from "node:url";

import { ScriptedModel } from "./model.js";

const program = fileURLToPath(import.meta.url);

export async function modelInside(project, sandbox) {
  const child = project.run(["node", program], { sandbox });
  const answers = createInterface(child.stdout)[Symbol.asyncIterator]();
  const model = {};
  for (const method of ["start", "turn", "call", "finish"]) {
    model[method] = async (...args) => {
      child.stdin.write(`${JSON.stringify([method, args])}\n`);
      const { value } = await answers.next();
      if (!value?.startsWith("{")) throw new Error(`${method} failed: ${child.log.slice(-2000)}`);
      const { result, ...state } = JSON.parse(value);
      Object.assign(model, state);
      return result;
    };
  }
  await model.start();
  return model;
}

if (process.argv[1] === program) {
  const model = new ScriptedModel();
  for await (const line of createInterface(process.stdin)) {
    const [method, args] = JSON.parse(line);
    const result = await model[method](...args);
    console.log(
      JSON.stringify({ result, url: model.url, request: model.request, tools: model.tools }),
    );
  }
}
