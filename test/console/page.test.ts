import { once } from 'node:events';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { type Browser, chromium, type Page } from 'playwright-core';
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from 'vitest';
import { issueCode } from '../../src/console/sessions.ts';
import { pendingApprovals } from '../../src/guards/approval/pending.ts';
import { describeCall } from '../../src/guards/approval/subject.ts';
import { CLI, runCli, serveHttp } from '../support/cli.ts';
import { findProgram } from '../support/daemon.ts';
import { tempFolder } from '../support/files.ts';
import { lacks } from '../support/programs.ts';
import { newHome, record, SHOP, startConsole, startHost } from './support.ts';

const executablePath = findProgram('chromium', []);

describe.skipIf(lacks('Chromium', executablePath !== undefined))('the page', () => {
  let browser: Browser;
  beforeAll(async () => {
    browser = await chromium.launch({ executablePath, args: ['--disable-gpu', '--disable-quic'] });
  });
  afterAll(() => browser.close());

  /** The test fails if a script throws or the content security policy is broken. */
  async function newPage(options = {}) {
    const context = await browser.newContext({ locale: 'en-US', ...options });
    const page = await context.newPage();
    const faults: string[] = [];
    page.on('pageerror', (error) => faults.push(error.message));
    page.on('console', (line) => /violates|Trusted/.test(line.text()) && faults.push(line.text()));
    onTestFinished(async () => {
      await context.close();
      expect(faults).toEqual([]);
    });
    return page;
  }

  async function openConsole(options = {}) {
    const started = await startConsole();
    const page = await newPage(options);
    await page.goto(`${started.url}#code=${await issueCode(started.store)}`);
    await page.getByRole('navigation').waitFor();
    return { ...started, page };
  }

  const button = (within: Pick<Page, 'getByRole'>, name: string) =>
    within.getByRole('button', { name, exact: true });
  const card = (page: Page, text: string) => page.getByRole('article').filter({ hasText: text });

  test('a refused call is approved on the page, and its retry succeeds once', async () => {
    const { page, env, store } = await openConsole();
    await page.getByText('Nothing is waiting').waitFor();
    const { call } = await startHost(env);
    const order = '<img src=x onerror=alert(1)> 发票\u202efdp\u200b';
    expect(await call('drop_order', { order })).toContain('"mcpwright console"');

    const shown = await page.locator('pre').textContent();
    expect([shown]).toEqual((await pendingApprovals(store)).map(describeCall));
    expect(shown).toContain('<img src=x onerror=alert(1)> 发票\\u202efdp\\u200b');
    expect(await page.locator('mark').allTextContents()).toEqual(['\\u202e', '\\u200b']);
    await expect.poll(() => page.title()).toMatch(/^\(1\)/);

    await button(page, 'Approve once').click();
    await page.getByText('Approved.').waitFor();
    expect(await call('drop_order', { order })).toBe(`Dropped ${order}`);
    expect(await call('drop_order', { order })).toContain("needs a person's approval");

    await button(page, 'Deny').click();
    await page.getByText('Denied.').waitFor();
    expect(await call('drop_order', { order })).toContain('declined');
  });

  test('by keyboard, a tool is always allowed; then that is withdrawn', async () => {
    const { page, env } = await openConsole();
    const { call } = await startHost(env);
    await call('drop_order', { order: 'A' });
    for (const name of ['Always allow…', 'Yes, always allow']) {
      await button(page, name).and(page.locator('[aria-disabled=false]')).waitFor();
      while ((await page.evaluate(() => document.activeElement?.textContent)) !== name)
        await page.keyboard.press('Tab');
      await page.keyboard.press('Enter');
    }
    await button(page, 'Withdraw drop_order').waitFor();
    expect(await call('drop_order', { order: 'B' })).toBe('Dropped B');

    await button(page, 'Withdraw drop_order').click();
    await page.getByText('No tool is always allowed').waitFor();
    expect(await call('drop_order', { order: 'A' })).toContain("needs a person's approval");
  });

  test('a list that changes does not put another call under the pointer', async () => {
    const { page, env, store } = await openConsole();
    const { call } = await startHost(env);
    for (const order of ['first', 'second']) await call('drop_order', { order });
    const approve = button(card(page, 'second'), 'Approve once');
    const place = await approve.boundingBox();

    await button(card(page, 'first'), 'Deny').click();
    await call('drop_order', { order: 'third' });
    await card(page, 'third').waitFor();
    await button(page, 'Clear finished').waitFor();
    expect(await approve.boundingBox()).toEqual(place);

    // Within the page, so that the click follows the move at once however busy the machine is.
    const wasMoved = await approve.evaluate(async (target: HTMLElement) => {
      const { top } = target.getBoundingClientRect();
      document.querySelector<HTMLElement>('.heading button')?.click();
      await new Promise((resolve) => setTimeout(resolve));
      target.click();
      return target.getBoundingClientRect().top < top;
    });
    expect(wasMoved).toBe(true);
    await button(card(page, 'third'), 'Deny').click();
    await page.getByText('Denied.').waitFor();
    expect((await pendingApprovals(store)).map((each) => each.arguments)).toEqual([{ order: 'second' }]);
  });

  test('activity is live, and can be filtered, paged and opened', async () => {
    const { page, store } = await openConsole();
    await page.getByRole('link', { name: 'Activity' }).click();
    await page.getByText('No calls in this period').waitFor();
    const rows = page.getByRole('table', { name: 'Audit log' }).locator('tbody tr');

    await record(store, [...Array(58).fill({}), { name: 'ship', outcome: 'started', duration: null }]);
    await rows.filter({ hasText: 'Started' }).waitFor();
    const given = JSON.stringify({ 'to\u2066': '<i>北京</i>' });
    await record(store, [{ name: 'ship', outcome: 'error', duration: 2500, arguments: given, replaces: 59 }]);
    await rows.filter({ hasText: 'Error' }).waitFor();
    expect(await rows.filter({ hasText: 'ship' }).count()).toBe(1);
    await expect.poll(() => page.locator('figcaption strong').allTextContents()).toEqual(['59', '1', '1 ms']);
    expect(await page.getByRole('table', { name: 'Slowest tools' }).textContent()).toContain('ship2.5 s');

    await button(page, 'Older').click();
    await expect.poll(() => rows.count()).toBe(9);
    await button(page.getByRole('table', { name: 'Most failing tools' }), 'ship').click();
    await expect.poll(() => rows.count()).toBe(1);
    await rows.click();
    expect(await page.getByRole('dialog').textContent()).toContain('"to\\u2066": "<i>北京</i>"');
    await page.keyboard.press('Escape');

    await page.getByLabel('Caller').fill('nobody');
    await button(page, 'Clear filters').click();
    await expect.poll(() => rows.count()).toBe(50);
  });

  test("a host's servers are shown with what they offer, and as stopped once it quits", async () => {
    const { page, env } = await openConsole();
    await page.getByRole('link', { name: 'Servers' }).click();
    await page.getByText('No server is running').waitFor();
    const mcpServers = {
      shop: { command: process.execPath, args: [CLI, 'serve', SHOP], env: newHome().env },
      lost: { command: 'no-such-program' },
    };
    const folder = tempFolder({ 'mcp.json': JSON.stringify({ mcpServers }) });
    const { client, call } = await startHost(env, join(folder, 'mcp.json'));
    await client.listTools();
    await call('shop_crash');
    await call('shop_count_stock', { product: 'tea' });

    const server = (name: string) =>
      page.getByRole('group').filter({ has: page.getByText(name, { exact: true }) });
    await page.getByRole('heading', { name: 'test · stdio' }).waitFor();
    await expect.poll(() => server('lost').textContent()).toMatch(/Failed.*no-such-program/);
    await expect.poll(() => server('shop').textContent()).toMatch(/Running1 restart · The server.*3 tools/);
    await server('shop').locator('summary').click();
    await page.getByText('shop://hours').waitFor();
    expect(await server('shop').locator('tbody tr').allTextContents()).toEqual(
      expect.arrayContaining([
        expect.stringMatching(/^shop_count_stockCount the stock of <b>one<\/b> product\.Reads\d+$/),
        expect.stringMatching(/^shop_drop_order.*Destroys\d+$/),
        expect.stringMatching(/^shop_greet/),
      ]),
    );

    await client.close();
    await expect.poll(() => server('shop').textContent()).toContain('Stopped');
  });

  test('it follows the browser into Chinese and dark, fits a phone, and keeps a choice', async () => {
    const phone = { locale: 'zh-CN', colorScheme: 'dark', viewport: { width: 340, height: 640 } };
    const { page, store } = await openConsole(phone);
    await record(store, [{ name: 'x'.repeat(200), caller: 'y'.repeat(200), outcome: 'error' }]);
    await page.getByRole('link', { name: '活动' }).click();
    await page.getByRole('table', { name: '审计日志' }).waitFor();
    await page.getByRole('table', { name: '最慢的工具' }).waitFor();
    expect(await page.evaluate(() => document.documentElement.scrollWidth)).toBeLessThanOrEqual(340);

    const paper = () => page.locator('header').evaluate((header) => getComputedStyle(header).backgroundColor);
    expect(await paper()).not.toBe('rgb(255, 255, 255)');
    await button(page, '切换到浅色').click();
    await button(page, 'English').click();
    await page.getByRole('table', { name: 'Slowest tools' }).waitFor();
    await page.reload();
    await page.getByRole('table', { name: 'Audit log' }).waitFor();
    expect(await paper()).toBe('rgb(255, 255, 255)');
  });

  test('serve --http has the same page; the sign-in stays in its tab, and can be ended', async () => {
    const { env, store } = newHome();
    const { url } = await serveHttp([SHOP, '--no-auth'], { env });
    const address = new URL('/console', url).href;
    const page = await newPage();
    const code = await issueCode(store);
    await page.goto(`${address}#code=${code}`);
    await page.getByText('Nothing is waiting').waitFor();
    expect(page.url()).toBe(`${address}/`);
    expect(await page.context().storageState()).toEqual({ cookies: [], origins: [] });

    expect((await runCli(['console', '--sign-out'], { env })).code).toBe(0);
    await page.getByLabel('Sign-in code').fill(code);
    await button(page, 'Sign in').click();
    await page.getByText('wrong, used or expired').waitFor();
    await page.getByLabel('Sign-in code').fill(`  ${(await issueCode(store)).toUpperCase()} `);
    await page.keyboard.press('Enter');
    await page.getByText('Nothing is waiting').waitFor();

    const site = createServer((_, response) =>
      response.end(`<!doctype html><iframe src="${address}/"></iframe>`),
    );
    onTestFinished(() => site.close().closeAllConnections());
    await once(site.listen(0, '127.0.0.1'), 'listening');
    const framing = await browser.newPage();
    onTestFinished(() => framing.close());
    const refused = framing.waitForEvent('requestfailed');
    await framing.goto(`http://127.0.0.1:${(site.address() as { port: number }).port}`);
    expect((await refused).failure()?.errorText).toContain('BLOCKED_BY_RESPONSE');
  });
});
