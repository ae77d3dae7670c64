// Drives a gateway with the official TypeScript SDK client, which NODE_PATH finds.
// Usage: node sdk-client.cjs (stdio | URL) CALLS, with CALLS as JSON [{name, arguments}].
// In a call's arguments, "$FOUND" is the first tool that the last search gave.
// It declines every question, and prints {tools, results, questions}.
const { Client } = require("@modelcontextprotocol/sdk/client/index.js");
const { StdioClientTransport } = require("@modelcontextprotocol/sdk/client/stdio.js");
const { StreamableHTTPClientTransport } = require("@modelcontextprotocol/sdk/client/streamableHttp.js");
const { ElicitRequestSchema } = require("@modelcontextprotocol/sdk/types.js");

async function main([target, calls]) {
  const client = new Client({ name: "e2e", version: "1" }, { capabilities: { elicitation: {} } });
  const questions = [];
  client.setRequestHandler(ElicitRequestSchema, (request) => {
    questions.push(request.params.message);
    return { action: "decline" };
  });
  await client.connect(
    target === "stdio"
      ? new StdioClientTransport({ command: "mcpctl", args: ["serve"], env: process.env })
      : new StreamableHTTPClientTransport(new URL(target), {
          requestInit: { headers: { Authorization: `Bearer ${process.env.TOKEN}` } },
        }),
  );
  const tools = (await client.listTools()).tools.map((tool) => tool.name);
  const results = [];
  let found = "";
  for (const call of JSON.parse(calls)) {
    const request = JSON.parse(JSON.stringify(call).replace("$FOUND", found));
    const result = await client.callTool(request).catch((error) => ({ error: error.message }));
    if (call.name.endsWith("search_tools")) found = result.content[0].text.split("(")[0];
    results.push(result);
  }
  console.log(JSON.stringify({ tools, results, questions }));
  await client.close();
}

main(process.argv.slice(2)).catch((error) => {
  console.error(error);
  process.exit(1);
});
