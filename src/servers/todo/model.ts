import { z } from '../../author/index.ts';

/** A day as `2027-01-31`, which is that day in every zone, or a moment in milliseconds. */
export type When = string | number;

/** Most urgent first. The store keeps the position. */
export const PRIORITIES = ['high', 'medium', 'low'] as const;
export type Priority = (typeof PRIORITIES)[number];

export interface Content {
  title: string;
  description: string;
  priority: Priority;
  tags: string[];
  completed: boolean;
  due?: When | undefined;
  createdAt?: When | undefined;
  completedAt?: When | undefined;
  /** What an imported file had besides, kept for export. */
  extra: Record<string, unknown>;
}

export interface Todo extends Content {
  id: number;
  deleted: boolean;
  /** Fingerprints of its versions before each edit, by which an import recognizes an older copy. */
  earlier: string[];
}

const isStorable = (text: string): boolean => !/[\0\p{Surrogate}]/u.test(text);
const text = (length: number): z.ZodString =>
  z.string().max(length).refine(isStorable, 'has a NUL or half of a character, which cannot be stored');

export const fields = {
  title: text(1000).trim().min(1, 'is empty'),
  description: text(20_000),
  priority: z.enum(['low', 'medium', 'high']),
  tag: text(100).trim().min(1, 'is empty'),
  query: text(200).trim().min(1, 'is empty'),
};

export const tagList = z
  .array(fields.tag)
  .max(50)
  .transform((tags) => [...new Set(tags)]);

/** A todo as callers see it. */
export const shownTodo = z.object({
  id: z.string(),
  title: z.string(),
  description: z.string().optional(),
  completed: z.boolean(),
  priority: fields.priority,
  tags: z.array(z.string()),
  due: z.string().optional(),
  overdue: z.boolean().optional(),
  createdAt: z.string().optional(),
  completedAt: z.string().optional(),
  deleted: z.boolean().optional(),
});

export type ShownTodo = z.infer<typeof shownTodo>;

/** Text without differences of case or width, in any script: Straße, STRASSE and ｓｔｒａｓｓｅ are one. */
export function fold(given: string): string {
  const lower = given.normalize('NFKC').toLowerCase().toUpperCase().toLowerCase();
  return lower.replaceAll('ς', 'σ').replaceAll('i\u0307', 'i').normalize('NFC');
}
