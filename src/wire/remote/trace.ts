import { channel } from 'node:diagnostics_channel';
import type { Link } from './link.ts';
import type { Upstream } from './upstream.ts';

export interface Traced {
  server: string;
  direction: 'sent' | 'received';
  /** The message as JSON, without the server's secrets. */
  text: string;
}

/** Publishes a `Traced` for each message to or from a remote server, while anyone subscribes. */
export const upstreamTraffic = channel('mcpwright:upstream');

export function traceLink(link: Link, upstream: Upstream): void {
  function publish(direction: Traced['direction'], message: unknown): void {
    if (!upstreamTraffic.hasSubscribers) return;
    const text = upstream.secrets.hide(JSON.stringify(message));
    upstreamTraffic.publish({ server: upstream.name, direction, text } satisfies Traced);
  }
  const { send, onmessage } = link;
  link.send = (message, options) => {
    publish('sent', message);
    return send.call(link, message, options);
  };
  link.onmessage = (message, extra) => {
    publish('received', message);
    onmessage?.(message, extra);
  };
}
