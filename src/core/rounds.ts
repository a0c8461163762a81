import { setTimeout } from 'node:timers/promises';
import type { InputRequest } from '@modelcontextprotocol/server';
import { abilityFor } from './ask.ts';
import { ToolError } from './errors.ts';
import type { Call, Method, Result, Service } from './service.ts';

/** Answers one of a server's requests for input. */
type Answerer = (request: InputRequest, signal: AbortSignal) => Promise<unknown>;

const MAX_ROUNDS = 100;
const ROUND_WITHOUT_QUESTIONS_MS = 250;

/** Makes a call, answers its questions one at a time, and calls again until there is a result. */
export async function callToEnd<M extends Method>(
  service: Pick<Service, 'handle'>,
  first: Call<M>,
  answer: Answerer,
): Promise<Result<M>> {
  let call = first;
  for (let round = 0; round < MAX_ROUNDS; round++) {
    const outcome = await service.handle(call);
    if (outcome.kind === 'done') return outcome.result;
    const answers: [key: string, answer: unknown][] = [];
    for (const [key, request] of Object.entries(outcome.requests)) {
      if (!call.client.can[abilityFor(request)]) throw cannotAnswer(request);
      answers.push([key, await answer(request, call.signal)]);
      call.signal.throwIfAborted();
    }
    if (answers.length === 0)
      await setTimeout(ROUND_WITHOUT_QUESTIONS_MS, undefined, { signal: call.signal });
    call = { ...first, answers: Object.fromEntries(answers), resume: outcome.resume };
  }
  throw new ToolError(`The server was still asking after ${MAX_ROUNDS} rounds of questions.`);
}

function cannotAnswer(request: InputRequest): ToolError {
  if (request.method === 'elicitation/create') {
    return new ToolError(
      `The server has a question, and there is no terminal to ask on: ${request.params.message}`,
      {
        hint: 'Run the command on a terminal.',
      },
    );
  }
  const wanted = request.method === 'roots/list' ? "a host's open folders" : "a host's model";
  return new ToolError(`The server asks for ${wanted}, which the command line does not have.`, {
    hint: 'Use it from a host.',
  });
}
