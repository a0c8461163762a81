import { type PromptDefinition, type PromptPart, prompt, z } from '../../author/index.ts';
import type { Site } from '../project/site.ts';
import { pathCompleter } from './resources.ts';

const FOCUSES = {
  performance: 'performance: needless work, costs that grow with the input, blocking calls and memory use',
  security: 'security: unchecked input, injection, missing access checks and exposed secrets',
  readability: 'readability: names, structure, repetition and comments',
  all: 'correctness, security, performance and readability',
};

export function prompts(site: Site): Record<string, PromptDefinition> {
  const file_path = z.string().min(1).describe('The file, relative to the workspace root.');
  const complete = { file_path: pathCompleter(site) };

  async function about(given: string, request: (path: string) => string): Promise<PromptPart[]> {
    const { path, resource } = await (await import('./read.ts')).embedFile(await site.project(), given);
    return [request(path), { type: 'resource', resource }];
  }

  return {
    code_review: prompt({
      description: 'Review a file.',
      input: z.object({
        file_path,
        focus: z
          .enum(['performance', 'security', 'readability', 'all'])
          .default('all')
          .describe('What to look at.'),
      }),
      complete,
      run: (args) =>
        about(
          args.file_path,
          (path) =>
            `Review ${path}, which follows, for ${FOCUSES[args.focus]}. Put the most serious finding first. For each, give the line, what goes wrong and a fix. If you find nothing, say so.`,
        ),
    }),
    explain_code: prompt({
      description: 'Explain what a file does and how.',
      input: z.object({ file_path }),
      complete,
      run: (args) =>
        about(
          args.file_path,
          (path) =>
            `Explain ${path}, which follows, to a programmer who is new to this project: what it is for, how its main parts work together, and what might surprise them.`,
        ),
    }),
    generate_tests: prompt({
      description: 'Write tests for a file.',
      input: z.object({
        file_path,
        test_framework: z
          .string()
          .max(100)
          .optional()
          .describe("Such as pytest or vitest; by default the project's own."),
      }),
      complete: {
        ...complete,
        test_framework: ['pytest', 'unittest', 'vitest', 'jest', 'mocha', 'junit', 'go test'],
      },
      run: (args) =>
        about(
          args.file_path,
          (path) =>
            `Write tests for ${path}, which follows, with ${args.test_framework ?? 'the test framework that the project already uses'}. Cover normal use, edge cases and errors through its public interface, and give a complete file that runs.`,
        ),
    }),
  };
}
