import { type Server, server, tool, z } from '../../author/index.ts';
import { VERSION } from '../../core/version.ts';
import type { Builtin } from '../builtin.ts';
import { conversion, currentTime, format } from './shapes.ts';
import { findZone, zoneName, zoneSetting } from './zones.ts';

export interface TimeOptions {
  /** The zone that counts as local. By default this machine's. */
  timezone?: string | undefined;
}

export function time({ timezone: home }: TimeOptions = {}): Server {
  const zone = zoneName
    .optional()
    .describe('An IANA name such as Asia/Shanghai, or an offset. Default: local.');

  const get_current_time = tool({
    description: 'Get the current date, time and weekday in a time zone.',
    effect: 'read',
    openWorld: false,
    input: z.object({
      timezone: zone,
      format: format.default('iso').describe('A timestamp is Unix time in seconds.'),
    }),
    output: currentTime,
    async run({ timezone, format }) {
      const replies = await import('./replies.ts');
      return replies.currentTime(findZone(timezone, home), format);
    },
  });

  const convert_time = tool({
    description: 'Convert a time from one time zone to another, with daylight saving.',
    effect: 'read',
    openWorld: false,
    input: z.object({
      time: z
        .string()
        .max(100)
        .describe('"15:00" (today), "2027-03-14T09:30", "tomorrow 3pm" or "明天下午3点".'),
      source_timezone: zone,
      target_timezone: zone,
    }),
    output: conversion,
    async run({ time, source_timezone, target_timezone }) {
      const replies = await import('./replies.ts');
      return replies.convertTime(time, findZone(source_timezone, home), findZone(target_timezone, home));
    },
  });

  return server({ name: 'time', version: VERSION, tools: { get_current_time, convert_time } });
}

export const builtin: Builtin<TimeOptions> = {
  settings: z.object({ timezone: zoneSetting }),
  create: (settings) => time(settings),
};
