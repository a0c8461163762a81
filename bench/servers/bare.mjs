// The floor under any server on node:http: it parses the request, does the work and answers, with no protocol.
import { createServer } from 'node:http';
import { asResult, listen, TOOLS } from './work.mjs';

const tools = new Map(TOOLS.map(({ name, run }) => [name, run]));

listen(
  createServer((request, response) => {
    const chunks = [];
    request.on('data', (chunk) => chunks.push(chunk));
    request.on('end', () => {
      const { id, params } = JSON.parse(Buffer.concat(chunks));
      const run = tools.get(params?.name);
      response.setHeader('content-type', 'application/json');
      response.end(
        JSON.stringify({ jsonrpc: '2.0', id, result: run ? asResult(run(params.arguments)) : {} }),
      );
    });
  }),
);
