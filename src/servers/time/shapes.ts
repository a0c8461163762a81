import { z } from '../../author/index.ts';

export const format = z.enum(['iso', 'human', 'timestamp']);

const zonedTime = z.object({ timezone: z.string(), datetime: z.string(), weekday: z.string() });

export const currentTime = z.object({
  time: z.string().describe('In the format asked for.'),
  ...zonedTime.shape,
});

export const conversion = z.object({
  source: zonedTime,
  target: zonedTime,
  hoursAhead: z.number().describe("How far the target's clocks are ahead of the source's."),
  clockChange: z
    .object({ kind: z.enum(['gap', 'overlap']), note: z.string(), otherTarget: z.string() })
    .optional()
    .describe('Set when daylight saving skips or repeats the time. Tell the user.'),
});

export type Format = z.infer<typeof format>;
export type ZonedTime = z.infer<typeof zonedTime>;
export type CurrentTime = z.infer<typeof currentTime>;
export type Conversion = z.infer<typeof conversion>;
