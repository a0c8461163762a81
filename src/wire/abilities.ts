import type { ClientCapabilities } from '@modelcontextprotocol/server';
import type { Abilities } from '../core/service.ts';

export function abilitiesOf({ elicitation, sampling, roots }: ClientCapabilities = {}): Abilities {
  return {
    // Before there were modes, an empty declaration meant forms.
    form: elicitation !== undefined && (elicitation.form !== undefined || elicitation.url === undefined),
    url: elicitation?.url !== undefined,
    model: sampling !== undefined,
    modelTools: sampling?.tools !== undefined,
    roots: roots !== undefined,
  };
}

/** For each ability: what a client declares to have it, and how to say that it lacks it. */
export const ABILITIES: Record<keyof Abilities, { capability: ClientCapabilities; need: string }> = {
  form: { capability: { elicitation: { form: {} } }, need: 'ask the user a question (elicitation)' },
  url: { capability: { elicitation: { url: {} } }, need: 'send the user to a web page (URL elicitation)' },
  model: { capability: { sampling: {} }, need: "ask the client's model (sampling)" },
  modelTools: {
    capability: { sampling: { tools: {} } },
    need: "give tools to the client's model (sampling)",
  },
  roots: { capability: { roots: {} }, need: "ask for the client's folders (roots)" },
};
