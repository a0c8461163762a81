/** Git Bash sets SHELL; cmd and PowerShell do not. */
const IS_WINDOWS_SHELL = process.platform === 'win32' && !process.env.SHELL;

/** Words as a command line to paste into the user's shell. */
export function commandLine(words: string[], isWindowsShell = IS_WINDOWS_SHELL): string {
  return words.map(isWindowsShell ? quoteForWindows : quoteForPosix).join(' ');
}

function quoteForPosix(word: string): string {
  return /^(?!=)[\p{L}\p{N}_@%+=:,./-]+$/u.test(word) ? word : `'${word.replaceAll("'", `'\\''`)}'`;
}

/** Double quotes suit both cmd and PowerShell. What either would expand in them gets PowerShell's own. */
function quoteForWindows(word: string): string {
  if (/^[\p{L}\p{N}_+=:./\\-]+$/u.test(word)) return word;
  return /["“”„$`%]|\\$/.test(word) ? `'${word.replace(/['‘’‚‛]/g, '$&$&')}'` : `"${word}"`;
}
