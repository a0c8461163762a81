import { digest } from '../core/json.ts';

/** What a shell, a terminal, a desktop or a service manager sets anew with each start. */
const PASSING = new RegExp(
  [
    '^_|^(COLOR)?TERM(_|$)|TERMINAL|SESSION(_?ID|_KEY|NAME|_MANAGER)?$|_PID$|restart',
    '^(MCPWRIGHT|XDG|DBUS|SSH|TMUX|VSCODE|KITTY|KONSOLE|ALACRITTY|WEZTERM|ZELLIJ|XPC|SYSTEMD|WSL|npm|pm|axm)(_|$)',
    '^(PWD|OLDPWD|SHLVL|PATH|Path|LINES|COLUMNS|STY|GPG_TTY|DISPLAY|WINDOWID|XAUTHORITY|SWAYSOCK|HOSTNAME)$',
    '^(INVOCATION_ID|JOURNAL_STREAM|unique_id|created_at|exit_code|status)$',
  ].join('|'),
);

/**
 * Tells this server from others of the same name. All of a user's servers share one SQLite store by default, and
 * two entries of a host may differ only in an argument or a variable, such as the database to work on.
 */
export function originOfProcess(): string {
  const settings = Object.entries(process.env).filter(([name]) => !PASSING.test(name));
  return digest([process.cwd(), process.argv.slice(1), Object.fromEntries(settings)]).slice(0, 32);
}
