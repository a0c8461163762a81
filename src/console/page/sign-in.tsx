import type { JSX, TargetedSubmitEvent } from 'preact';
import { Command } from './parts.tsx';
import { ask, session } from './server.ts';
import { shared } from './shared.ts';
import { t } from './words.ts';

const wasRefused = shared(false);

/** Takes a code as it was copied: with spaces or line breaks, in full width, or within its link. */
export async function signIn(typed: string): Promise<void> {
  const code = typed
    .normalize('NFKC')
    .toLowerCase()
    .replace(/\s/g, '')
    .replace(/^.*#code=/, '');
  const token = await ask('signIn', { code });
  wasRefused.set(token === null && !session.value);
  if (token) session.set(token);
}

export function SignIn(): JSX.Element {
  function submit(event: TargetedSubmitEvent<HTMLFormElement>): void {
    event.preventDefault();
    void signIn(String(new FormData(event.currentTarget).get('code')));
  }
  return (
    <form class="card sign-in" onSubmit={submit}>
      <h2>{t.signIn}</h2>
      <p>{t.signInHow}</p>
      <Command line="mcpwright console --code" />
      <label>
        {t.code}
        <input name="code" required autocomplete="off" spellcheck={false} maxLength={500} />
      </label>
      {wasRefused.use() && (
        <p class="bad" role="alert">
          {t.badCode}
        </p>
      )}
      <button type="submit" class="primary">
        {t.signIn}
      </button>
      <p class="small muted">{t.signInStore}</p>
    </form>
  );
}
