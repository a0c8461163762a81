import { type JSX, render } from 'preact';
import { useEffect, useLayoutEffect, useState } from 'preact/hooks';
import type { Approvals } from '../approvals.ts';
import { ActivityView } from './activity.tsx';
import { ApprovalsView } from './approvals.tsx';
import { ask, session, trouble, useLive } from './server.ts';
import { ServersView } from './servers.tsx';
import { kept, shared } from './shared.ts';
import { SignIn, signIn } from './sign-in.tsx';
import { language, t } from './words.ts';

const VIEWS = ['approvals', 'activity', 'servers'] as const;
const LOOK_MS = 1000;

const view = shared<(typeof VIEWS)[number]>('approvals');
/** Empty follows the system. */
const theme = kept(localStorage, 'theme', '');
const darkSystem = matchMedia('(prefers-color-scheme: dark)');

async function readAddress(): Promise<void> {
  const code = /^#code=(.*)/.exec(location.hash)?.[1];
  if (code !== undefined) {
    history.replaceState(null, '', location.pathname);
    await signIn(code);
  }
  view.set(VIEWS.find((name) => location.hash === `#${name}`) ?? 'approvals');
}

function Settings(): JSX.Element {
  const isDark = theme.use() === 'dark' || (theme.value === '' && darkSystem.matches);
  const other = language.value === 'zh' ? 'en' : 'zh';
  const themeLabel = isDark ? t.toLight : t.toDark;
  useLayoutEffect(() => {
    document.documentElement.style.colorScheme = theme.value;
  }, [theme.value]);
  const switchTheme = (): void => theme.set(isDark !== darkSystem.matches ? '' : isDark ? 'light' : 'dark');
  const signOut = (): Promise<void> => ask('signOut', {}).then(() => session.set(''));
  return (
    <div class="settings">
      <button type="button" class="quiet" lang={other} onClick={() => language.set(other)}>
        {t.otherLanguage}
      </button>
      <button type="button" class="quiet" aria-label={themeLabel} title={themeLabel} onClick={switchTheme}>
        <svg viewBox="0 0 16 16" width="16" height="16" aria-hidden="true">
          <circle cx="8" cy="8" r="6.5" fill="none" stroke="currentColor" stroke-width="1.5" />
          <path d="M8 1.5a6.5 6.5 0 0 1 0 13z" fill="currentColor" />
        </svg>
      </button>
      {session.value && (
        <button type="button" class="quiet" onClick={signOut}>
          {t.signOut}
        </button>
      )}
    </div>
  );
}

function Page(): JSX.Element {
  const [token, shown, problem, tongue] = [session.use(), view.use(), trouble.use(), language.use()];
  const [approvals, setApprovals] = useState<Approvals>();
  const count = (token && approvals?.waiting.length) || 0;
  useLive(
    async (over) => {
      const found = token ? await ask('approvals', {}) : undefined;
      if (!over.aborted && (found || !token)) setApprovals(found);
      return token ? LOOK_MS : undefined;
    },
    [token],
  );
  useEffect(() => {
    document.documentElement.lang = tongue === 'zh' ? 'zh-Hans' : 'en';
    document.title = `${count ? `(${count}) ` : ''}${token ? t.views[shown] : t.signIn} · mcpwright`;
  }, [tongue, count, shown, token]);

  return (
    <>
      <header>
        <div class="bar">
          <h1>
            <img src="icon.svg" alt="" width="22" height="22" /> mcpwright
          </h1>
          {token && (
            <nav>
              {VIEWS.map((name) => (
                <a key={name} href={`#${name}`} aria-current={name === shown ? 'page' : undefined}>
                  {t.views[name]}
                  {name === 'approvals' && count > 0 && <span class="count">{count}</span>}
                </a>
              ))}
            </nav>
          )}
          <Settings />
        </div>
      </header>
      <main>
        {!token && <SignIn />}
        {token && shown === 'approvals' && approvals && <ApprovalsView {...approvals} />}
        {token && shown === 'activity' && <ActivityView />}
        {token && shown === 'servers' && <ServersView />}
      </main>
      <div role="alert">{problem && <p class="trouble">{problem}</p>}</div>
    </>
  );
}

window.addEventListener('hashchange', readAddress);
await readAddress();
render(<Page />, document.body);
