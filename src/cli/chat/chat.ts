import type { Prompt } from '@modelcontextprotocol/server';
import { type Conversation, type ConversationOptions, converse } from '../../agent/conversation.ts';
import type { EndEvent } from '../../agent/events.ts';
import type { Model } from '../../agent/model/providers.ts';
import type { OnQuestion } from '../../agent/requester.ts';
import type { Message } from '../../agent/task.ts';
import { type ListItems, listAll } from '../../core/calls.ts';
import { UsageError } from '../../core/errors.ts';
import { didYouMean } from '../../core/suggest.ts';
import { printCatalog, readCatalog } from '../catalog.ts';
import { EXIT, exitCodeOf } from '../exit.ts';
import { askOnTerminal } from '../form.ts';
import { note, printJson } from '../output.ts';
import type { Session } from '../session.ts';
import { hasTerminal } from '../terminal.ts';
import { argumentsAfter, mentionsIn, readCommand } from './input.ts';
import { createView, type View } from './view.ts';

const COMMANDS = ['help', 'tools', 'resources', 'prompts', 'prompt', 'clear', 'exit', 'quit'];

const HELP = `  /tools  /resources  /prompts   Show what the servers offer
  /NAME key=value…               Use a prompt (also: /prompt NAME …)
  @uri                           Attach a resource; write @"…" if it has spaces
  /clear                         Forget the conversation
  /exit                          Leave, as Ctrl-D does
  Ctrl-C                         Cancel what is running`;

/** A conversation on the command line: it reads what was typed, and shows what happens. */
export class Chat {
  hasEnded = false;
  readonly #session: Session;
  readonly #view: View;
  readonly #isJson: boolean;
  readonly #begin: () => Conversation;
  #conversation: Conversation;
  #turn: AbortController | undefined;

  constructor(session: Session, model: Model, options: ConversationOptions & { json?: boolean }) {
    const ask: OnQuestion = (params, { signal }) => {
      this.#view.makeRoom();
      return askOnTerminal({ method: 'elicitation/create', params }, signal);
    };
    const { service, callOptions } = session;
    const settings = { ...options, caller: callOptions.caller, onQuestion: hasTerminal() ? ask : undefined };
    this.#session = session;
    this.#isJson = options.json === true;
    this.#view = createView(this.#isJson);
    this.#begin = () => converse(service, model, settings, callOptions.signal);
    this.#conversation = this.#begin();
  }

  /** Acts on a message or a slash command, and gives the exit code that it stands for. */
  async handle(typed: string): Promise<number> {
    const command = readCommand(typed);
    if (!command) return this.send({ text: typed, attach: await this.#attachments(typed) });
    if (command.name === 'prompt') {
      const { name = '', rest = '' } = readCommand(`/${command.rest}`) ?? {};
      return this.#usePrompt(name, rest);
    }
    if (!COMMANDS.includes(command.name)) return this.#usePrompt(command.name, command.rest);
    await this.#obey(command.name);
    return EXIT.success;
  }

  async send(message: Message): Promise<number> {
    this.#turn = new AbortController();
    let code: number = EXIT.failed;
    try {
      for await (const event of this.#conversation.send(message, { signal: this.#turn.signal })) {
        this.#view.show(event);
        if (event.type !== 'end') continue;
        // When the whole command is interrupted, the session says so.
        if (event.reason === 'cancelled' && this.#turn.signal.aborted) note('Cancelled.');
        code = exitCodeAfter(event);
      }
    } finally {
      this.#turn = undefined;
    }
    return code;
  }

  /** False if there is none to cancel. */
  cancelTurn(): boolean {
    this.#turn?.abort();
    return this.#turn !== undefined;
  }

  /** What Tab offers for a word that starts with `/` or `@`. */
  async completions(word: string): Promise<string[]> {
    const all = word.startsWith('/')
      ? [...COMMANDS, ...namesOf(await this.#list('prompts/list'))].map((name) => `/${name}`)
      : (await this.#list('resources/list')).map(({ uri }) => `@${uri}`);
    return all.filter((each) => each.startsWith(word));
  }

  async #obey(name: string): Promise<void> {
    const { service, callOptions } = this.#session;
    if (name === 'help') note(HELP);
    else if (name === 'tools' || name === 'resources' || name === 'prompts') {
      const catalog = await readCatalog(service, callOptions, name);
      if (this.#isJson) printJson(catalog);
      else printCatalog(catalog, name);
    } else if (name === 'clear') {
      this.#conversation = this.#begin();
      note('The conversation is forgotten.');
    } else this.hasEnded = true;
  }

  async #usePrompt(name: string, rest: string): Promise<number> {
    const prompts = await this.#list('prompts/list');
    const prompt = prompts.find((each) => each.name === name);
    if (prompt) return this.send({ prompt: { name, arguments: argumentsAfter(prompt, rest) } });
    throw new UsageError(`There is no prompt or command ${JSON.stringify(name)}.`, {
      hint:
        didYouMean(name, [...COMMANDS, ...namesOf(prompts)]) ??
        'Type /prompts or /help to see what there is.',
    });
  }

  /** `@team:ops` may be just a way of writing, so a URI with no `//` counts only if it is listed. */
  async #attachments(text: string): Promise<string[]> {
    const mentions = mentionsIn(text);
    const isClear = (uri: string): boolean => uri.includes('://');
    const listed = mentions.every(isClear) ? [] : await this.#list('resources/list');
    return mentions.filter((uri) => isClear(uri) || listed.some((each) => each.uri === uri));
  }

  #list<M extends keyof ListItems>(method: M): Promise<ListItems[M][]> {
    return listAll(this.#session.service, method, this.#session.callOptions);
  }
}

function namesOf(prompts: Prompt[]): string[] {
  return prompts.map(({ name }) => name);
}

function exitCodeAfter({ reason, code = reason }: EndEvent): number {
  if (reason === 'cancelled') return EXIT.interrupted;
  return reason === 'answered' ? EXIT.success : exitCodeOf({ code, retryable: false });
}
