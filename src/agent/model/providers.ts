import type { LanguageModelV3, SharedV3ProviderOptions } from '@ai-sdk/provider';
import { UsageError } from '../../core/errors.ts';
import { didYouMean } from '../../core/suggest.ts';
import { connectTo } from './network.ts';

export interface ModelOptions {
  /** `PROVIDER/MODEL`, or a model of any AI SDK 6 provider. */
  model: string | LanguageModelV3;
  /** By default the provider's `…_BASE_URL` variable, else its public address. */
  baseUrl?: string | undefined;
  /** By default the provider's `…_API_KEY` variable. */
  apiKey?: string | undefined;
  /** The most that one reply may hold. By default the model's own limit. */
  maxOutputTokens?: number | undefined;
}

/** A model, with what is particular to its provider. */
export interface Model {
  /** The API, as messages name it. */
  label: string;
  provider: string;
  /** Whether it speaks Chat Completions, whose tool results hold only text. */
  isChat: boolean;
  apiKey?: string | undefined;
  /** What to do when the API refuses the key. */
  keyHint: string;
  /** The field that carries reasoning in Chat Completions, once it is known. */
  reasoningField?: string | undefined;
  open(): Promise<LanguageModelV3>;
  settings(hasTools: boolean): { maxOutputTokens?: number; providerOptions?: SharedV3ProviderOptions };
  close(): Promise<void>;
}

/** `variables` stands before `_API_KEY` and `_BASE_URL`. */
const PROVIDERS = new Map([
  ['anthropic', { variables: 'ANTHROPIC', url: 'https://api.anthropic.com/v1' }],
  ['openai', { variables: 'OPENAI', url: 'https://api.openai.com/v1' }],
  ['qwen', { variables: 'DASHSCOPE', url: 'https://dashscope.aliyuncs.com/compatible-mode/v1' }],
  ['deepseek', { variables: 'DEEPSEEK', url: 'https://api.deepseek.com' }],
  ['ollama', { variables: 'OLLAMA', url: 'http://localhost:11434/v1' }],
]);

/** Checks the name, the address and the key at once. The provider's library loads on first use. */
export function resolveModel(options: ModelOptions): Model {
  const { model, maxOutputTokens } = options;
  if (typeof model === 'object') return adopt(model, maxOutputTokens);
  const { provider, id, variables, url: publicUrl } = readName(model);
  const url = readUrl(options.baseUrl ?? (process.env[`${variables}_BASE_URL`] || publicUrl), provider);
  const keyName = `${variables}_API_KEY`;
  const apiKey = (options.apiKey ?? process.env[keyName])?.trim() || undefined;
  const needsKey = provider === 'openai' ? url === publicUrl : provider !== 'ollama';
  checkKey(apiKey, keyName, needsKey);

  const network = connectTo(url);
  const shared = { baseURL: url, apiKey, fetch: network.fetch };
  const regions = provider === 'qwen' ? ' A key is good for one region: the base URL must match it.' : '';
  return {
    label: `The ${provider} API at ${new URL(url).host}`,
    provider,
    isChat: provider !== 'anthropic',
    apiKey,
    keyHint: `${apiKey ? 'Check' : 'Set'} ${keyName}.${regions}`,
    reasoningField: provider === 'deepseek' ? 'reasoning_content' : undefined,
    async open() {
      if (provider === 'anthropic') return (await import('@ai-sdk/anthropic')).createAnthropic(shared)(id);
      const { createOpenAICompatible } = await import('@ai-sdk/openai-compatible');
      return createOpenAICompatible({ ...shared, name: provider, includeUsage: true })(id);
    },
    settings: (hasTools) => ({
      // OpenAI's reasoning models refuse `max_tokens`.
      maxOutputTokens: provider === 'openai' ? undefined : maxOutputTokens,
      providerOptions: {
        anthropic: { toolStreaming: false },
        openai: { max_completion_tokens: maxOutputTokens },
        qwen: hasTools ? { parallel_tool_calls: true } : {},
      },
    }),
    close: network.close,
  };
}

function adopt(model: LanguageModelV3, maxOutputTokens: number | undefined): Model {
  return {
    label: `The ${model.provider} API`,
    provider: model.provider.replace(/\..*/, ''),
    isChat: model.provider.endsWith('.chat'),
    keyHint: 'Check the key.',
    open: async () => model,
    settings: () => ({ maxOutputTokens }),
    async close() {},
  };
}

export function readName(name = ''): { provider: string; id: string; variables: string; url: string } {
  const [, typed = '', id] = /^([^/]+)\/(.+)$/.exec(name.trim()) ?? [];
  const provider = typed.toLowerCase();
  const known = PROVIDERS.get(provider);
  if (id && known) return { provider, id, ...known };
  const names = [...PROVIDERS.keys()];
  const list = `The providers are ${names.join(', ')}. For another compatible API, use openai/MODEL and a base URL.`;
  throw new UsageError(
    id ? `There is no provider "${typed}".` : `A model is named as PROVIDER/MODEL, and "${name}" is not.`,
    { hint: didYouMean(typed, names) ?? list },
  );
}

/** Takes an address as each provider's own docs give it, or that of the endpoint itself. */
function readUrl(given: string, provider: string): string {
  const url = URL.parse(given.trim());
  if (!url || !/^https?:$/.test(url.protocol) || url.username || url.password || url.search) {
    throw new UsageError('The base URL must start with http:// or https://, and hold no password or query.', {
      hint: 'For example http://localhost:8080/v1.',
    });
  }
  const path = url.pathname.replace(/\/+$/, '').replace(/\/(chat\/completions|messages)$/, '');
  const lacksVersion = ['anthropic', 'ollama'].includes(provider) && !path.endsWith('/v1');
  return url.origin + path + (lacksVersion ? '/v1' : '');
}

function checkKey(key: string | undefined, name: string, isNeeded: boolean): void {
  if (key === undefined && isNeeded)
    throw new UsageError(`${name} is not set.`, { hint: 'Put your API key in that environment variable.' });
  // The error that fetch gives for such a header quotes it.
  if (key !== undefined && /[^!-~]/.test(key)) {
    throw new UsageError(`${name} holds a space or a character that no key has.`, {
      hint: 'Copy the key again.',
    });
  }
}
