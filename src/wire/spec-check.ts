import { specTypeSchemas } from '@modelcontextprotocol/client';
import { describeIssues } from '../core/schema.ts';

/** Why the official SDK, which most hosts are built on, would refuse a value. Empty if it takes it. */
export function specIssues(type: 'InitializeResult' | 'Tool', value: unknown): string[] {
  return describeIssues(specTypeSchemas[type]['~standard'].validate(value).issues ?? []);
}
