import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { text } from 'node:stream/consumers';
import { context, metrics, propagation, SpanKind, SpanStatusCode, trace } from '@opentelemetry/api';
import { MeterProvider, MetricReader } from '@opentelemetry/sdk-metrics';
import { InMemorySpanExporter, NodeTracerProvider, SimpleSpanProcessor } from '@opentelemetry/sdk-trace-node';
import { expect, it, onTestFinished } from 'vitest';
import { aroundTool, prompt, resource, server, ToolError, tool } from '../../src/index.ts';
import { bakery, serveHere } from '../jobs/support.ts';
import { runCli } from '../support/cli.ts';
import { fromRoot } from '../support/files.ts';
import { open, serverFolder, TOKEN } from './samples.ts';

const TRACE = '0af7651916cd43dd8448eb211c80319c';
const traceparent = `00-${TRACE}-00f067aa0ba902b7-01`;

class Reader extends MetricReader {
  async onForceFlush() {}
  async onShutdown() {}
}

function register() {
  const spans = new InMemorySpanExporter();
  const reader = new Reader();
  new NodeTracerProvider({ spanProcessors: [new SimpleSpanProcessor(spans)] }).register();
  metrics.setGlobalMeterProvider(new MeterProvider({ readers: [reader] }));
  onTestFinished(() => {
    for (const api of [trace, metrics, context, propagation]) api.disable();
  });
  return { spans, reader };
}

function shop(seen: unknown[] = []) {
  return server({
    name: 'shop',
    use: [
      aroundTool((call, next) => {
        seen.push(call.params._meta?.traceparent);
        return next();
      }),
    ],
    tools: {
      get: tool({ description: 'Gets.', effect: 'read', run: () => 'tea' }),
      fail: tool({ description: 'Fails.', effect: 'read', run: () => Promise.reject(new ToolError('No.')) }),
    },
    resources: { page: resource({ uri: 'a://{id}', read: () => 'page' }) },
    prompts: { greet: prompt({ description: 'Greets.', run: () => 'Hello' }) },
  });
}

it.each(['2026', '2025'] as const)(
  'reports the requests of a client of %s by the MCP conventions',
  async (era) => {
    const { spans, reader } = register();
    const client = await open(shop(), { era });
    await client.callTool({ name: 'get', _meta: { traceparent } });
    await client.callTool({ name: 'fail', _meta: { traceparent: 5, baggage: {} } });
    await client.callTool({ name: 'made_up' }).catch(() => {});
    await client.getPrompt({ name: 'greet' });
    await client.readResource({ uri: `a://${TOKEN}` });

    const finished = spans.getFinishedSpans().filter(({ name }) => !name.endsWith('/list'));
    expect(finished.map(({ name }) => name)).toEqual([
      'tools/call get',
      'tools/call fail',
      'tools/call',
      'prompts/get greet',
      'resources/read',
    ]);
    const [get, fail, unknown, , read] = finished;
    const attributes = {
      'mcp.method.name': 'tools/call',
      'gen_ai.operation.name': 'execute_tool',
      'gen_ai.tool.name': 'get',
    };
    expect(get).toMatchObject({ kind: SpanKind.SERVER, attributes, parentSpanContext: { traceId: TRACE } });
    expect(fail).toMatchObject({
      status: { code: SpanStatusCode.ERROR },
      attributes: { 'error.type': 'tool_error' },
    });
    expect(unknown?.attributes['rpc.response.status_code']).toBe('-32602');
    expect(read?.attributes['mcp.resource.uri']).toMatch(/^a:\/\/\[masked secret/);

    const [metric] = (await reader.collect()).resourceMetrics.scopeMetrics[0]?.metrics ?? [];
    expect(metric?.descriptor).toMatchObject({ name: 'mcp.server.operation.duration', unit: 's' });
    expect(metric?.dataPoints.find((point) => point.attributes['gen_ai.tool.name'] === 'get')).toMatchObject({
      attributes,
      value: {
        count: 1,
        buckets: { boundaries: [0.01, 0.02, 0.05, 0.1, 0.2, 0.5, 1, 2, 5, 10, 30, 60, 120, 300] },
      },
    });
  },
);

it("gives a third party the context of a client span, or with no provider the caller's own", async () => {
  const seen: unknown[] = [];
  const upstream = shop(seen);
  upstream.info.thirdParty = true;
  const client = await open(upstream);
  await client.callTool({ name: 'get', _meta: { traceparent } });
  const { spans } = register();
  await client.callTool({ name: 'get', _meta: { traceparent } });

  const [sent, received] = spans.getFinishedSpans().filter(({ name }) => name === 'tools/call get');
  expect(sent).toMatchObject({
    kind: SpanKind.CLIENT,
    parentSpanContext: { spanId: received?.spanContext().spanId },
  });
  expect(seen).toEqual([traceparent, `00-${TRACE}-${sent?.spanContext().spanId}-01`]);
});

it('exports from the command line with the file in the manual, before the process exits', async () => {
  const bodies: string[] = [];
  const collector = createServer(async (request, response) => {
    bodies.push(await text(request));
    response.end('{}');
  }).listen(0, '127.0.0.1');
  onTestFinished(() => void collector.close());
  await once(collector, 'listening');

  const [, source = ''] = /```js\n(.*?)```/s.exec(readFileSync(fromRoot('docs/telemetry.md'), 'utf8')) ?? [];
  const installed = source.replace(/(?<=from ')[^']+/g, (name) => import.meta.resolve(name));
  const folder = serverFolder(
    `tools: { get: tool({ description: 'Gets.', effect: 'read', run: () => 'tea' }) }`,
  );
  const env = {
    NODE_OPTIONS: `--import data:text/javascript;base64,${btoa(installed)}`,
    OTEL_EXPORTER_OTLP_ENDPOINT: `http://127.0.0.1:${(collector.address() as AddressInfo).port}`,
  };
  expect(await runCli(['call', 'get', '--on', 'server.mjs'], { cwd: folder, env })).toMatchObject({
    code: 0,
    stdout: 'tea\n',
  });
  expect(bodies.join()).toContain('"tools/call get"');
});

it('leaves a client able to follow its task', async () => {
  register();
  const { service, finish } = bakery();
  const { start, waitFor } = await serveHere(service).withTasks();
  const id = await start('bake');
  finish();
  expect((await waitFor(id)).status).toBe('completed');
});

it('leaves tool search working', async () => {
  register();
  const client = await open(shop(), { guards: { toolSearch: { enabled: true } } });
  const found = await client.callTool({ name: 'search_tools', arguments: { query: 'get' } });
  expect(found.structuredContent).toMatchObject({ tools: [{ name: 'get' }] });
});
