import { setTimeout } from 'node:timers/promises';
import type { CallToolResult } from '@modelcontextprotocol/server';
import type * as OpenTelemetry from '@opentelemetry/api';
import { RequestError } from '../core/errors.ts';
import { failureOf } from '../core/outcomes.ts';
import type { AnyCall, Call, Method, Middleware, Outcome, Service } from '../core/service.ts';
import { VERSION } from '../core/version.ts';
import type { Redactor } from './redaction/redactor.ts';

interface TelemetryOptions {
  redactor: Redactor;
  /** `server` (the default) reports each request that comes in; `client`, each one sent to a third party. */
  side?: 'server' | 'client';
}

type Api = typeof OpenTelemetry;
type Flushable = { forceFlush?(): Promise<void>; getDelegate?(): Flushable };

/** Where every copy of @opentelemetry/api keeps its providers. Looking there spares loading it. */
const REGISTRY = Symbol.for('opentelemetry.js.api.1');
const BUCKETS = [0.01, 0.02, 0.05, 0.1, 0.2, 0.5, 1, 2, 5, 10, 30, 60, 120, 300];
const FLUSH_LIMIT_MS = 2000;

function providers(): { trace?: Flushable; metrics?: Flushable } | undefined {
  return (globalThis as Record<symbol, object | undefined>)[REGISTRY];
}

/**
 * Spans and metrics by OpenTelemetry's conventions for MCP. It does nothing until a provider is registered.
 * The `server` side is the outermost guard. The `client` side is the innermost, so each retry has a span.
 */
export function telemetry({ redactor, side = 'server' }: TelemetryOptions): Middleware {
  let loading: Promise<Api> | undefined;
  let instrument: { provider: unknown; histogram: OpenTelemetry.Histogram } | undefined;

  function durations({ metrics }: Api): OpenTelemetry.Histogram {
    const provider = metrics.getMeterProvider();
    if (instrument?.provider !== provider) {
      const histogram = provider
        .getMeter('mcpwright', VERSION)
        .createHistogram(`mcp.${side}.operation.duration`, {
          description: 'How long an MCP request took.',
          unit: 's',
          advice: { explicitBucketBoundaries: BUCKETS },
        });
      instrument = { provider, histogram };
    }
    return instrument.histogram;
  }

  async function observe(inner: Service, call: AnyCall): Promise<Outcome<Method>> {
    const { server, tool } = await inner.locate(call);
    if (side === 'client' && !server.thirdParty) return inner.handle<Method>(call);
    loading ??= import('@opentelemetry/api');
    const api = await loading;

    // A name that a caller made up would give each call a time series of its own.
    const target = tool?.definition.name;
    const attributes: OpenTelemetry.Attributes = {
      'mcp.method.name': call.method,
      ...(call.method === 'tools/call' && { 'gen_ai.operation.name': 'execute_tool' }),
      ...(target && { 'gen_ai.tool.name': target }),
      ...(side === 'server' && transportOf(call.client.connection)),
    };
    const parent = api.propagation.extract(api.context.active(), textsIn(call.params._meta));
    const kind = side === 'server' ? api.SpanKind.SERVER : api.SpanKind.CLIENT;
    const span = api.trace
      .getTracer('mcpwright', VERSION)
      .startSpan(target ? `${call.method} ${target}` : call.method, { kind, attributes }, parent);
    if (call.method === 'resources/read') {
      span.setAttribute('mcp.resource.uri', redactor.text(call.params.uri, { personalData: true }));
    }
    const context = api.trace.setSpan(parent, span);
    const _meta = { ...call.params._meta };
    api.propagation.inject(context, _meta);

    const began = performance.now();
    try {
      const traced = { ...call, params: { ...call.params, _meta } } as AnyCall;
      const outcome = await api.context.with(context, () => inner.handle<Method>(traced));
      if (call.method === 'prompts/get') {
        attributes['gen_ai.prompt.name'] = call.params.name;
        span.updateName(`${call.method} ${call.params.name}`);
      }
      const failure = outcome.kind === 'done' && failureOf(outcome.result as CallToolResult);
      if (failure) attributes['error.type'] = 'tool_error';
      if (failure) span.setAttribute('mcpwright.failure.code', failure.code);
      return outcome;
    } catch (error) {
      const status = error instanceof RequestError ? String(error.code) : undefined;
      attributes['error.type'] = status ?? (call.signal.aborted ? 'cancelled' : '_OTHER');
      if (status) attributes['rpc.response.status_code'] = status;
      throw error;
    } finally {
      if (attributes['error.type']) span.setStatus({ code: api.SpanStatusCode.ERROR });
      span.setAttributes(attributes).end();
      durations(api).record((performance.now() - began) / 1000, attributes, context);
    }
  }

  return (inner) => ({
    ...inner,
    handle<M extends Method>(call: Call<M>) {
      const registered = providers();
      if (!registered?.trace && !registered?.metrics) return inner.handle(call);
      return observe(inner, call as AnyCall) as Promise<Outcome<M>>;
    },
    close: () => inner.close().finally(() => loading && side === 'server' && flush()),
  });
}

function transportOf(connection: string): OpenTelemetry.Attributes | undefined {
  if (connection.startsWith('stdio')) return { 'network.transport': 'pipe' };
  return /^(?:http|sse)/.test(connection) ? { 'network.transport': 'tcp' } : undefined;
}

/** Propagators expect headers, and a client may put anything under their keys. */
function textsIn(meta: Record<string, unknown> = {}): Record<string, unknown> {
  return Object.fromEntries(Object.entries(meta).filter(([, value]) => typeof value === 'string'));
}

/** The command line exits as soon as it is done, which would lose an exporter's last batch. */
function flush(): Promise<unknown> {
  const { trace, metrics } = providers() ?? {};
  const flushed = Promise.allSettled([trace?.getDelegate?.().forceFlush?.(), metrics?.forceFlush?.()]);
  return Promise.race([flushed, setTimeout(FLUSH_LIMIT_MS, undefined, { ref: false })]);
}
