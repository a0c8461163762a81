import { expect, test } from 'vitest';
import { time } from '../../../src/servers/time/index.ts';
import { runCli } from '../../support/cli.ts';
import { setClock, use } from '../todo/support.ts';

const useTime = () => use(time({ timezone: 'Asia/Shanghai' }));

test('the current time, in each format and zone', async () => {
  setClock('2027-07-01T20:00:05.900Z');
  const { call } = await useTime();
  const now = async (args = {}) => (await call('get_current_time', args)).time;
  expect(await now()).toBe('2027-07-02T04:00:05+08:00');
  expect(await now({ timezone: 'america/new york' })).toBe('2027-07-01T16:00:05-04:00');
  expect(await now({ timezone: 'UTC+5:45' })).toBe('2027-07-02T01:45:05+05:45');
  expect(await now({ format: 'timestamp' })).toBe('1814472005');
  expect(await now({ format: 'human' })).toMatch(/^Friday,? 2 July 2027.* 04:00:05 Asia\/Shanghai/);
});

test.each([
  ['Asia/Tokyo', '+09:00'],
  ['CST-8', '+08:00'],
])('with TZ=%s, local is %s', async (TZ, offset) => {
  const { stdout } = await runCli(['call', 'get_current_time', '--on', 'time'], { env: { TZ } });
  expect(JSON.parse(stdout).time.slice(-6)).toBe(offset);
});

test.each([
  ['2027-03-14 01:59', 'America/New_York', '2027-03-14T06:59:00+00:00', undefined],
  ['2027-03-14 02:30', 'America/New_York', '2027-03-14T07:30:00+00:00', { kind: 'gap' }],
  [
    '2027-11-07T01:30',
    'America/New_York',
    '2027-11-07T05:30:00+00:00',
    { kind: 'overlap', otherTarget: '2027-11-07T06:30:00+00:00' },
  ],
  ['2027-11-07T01:30-05:00', 'America/New_York', '2027-11-07T06:30:00+00:00', undefined],
  ['2027-10-03 02:15', 'Australia/Lord_Howe', '2027-10-02T15:45:00+00:00', { kind: 'gap' }],
  ['2011-12-30 12:00', 'Pacific/Apia', '2011-12-30T22:00:00+00:00', { kind: 'gap' }],
  ['3:30', 'Asia/Shanghai', '2027-07-01T19:30:00+00:00', undefined],
  ['明天下午3点', undefined, '2027-07-03T07:00:00+00:00', undefined],
])('%s in %s is %s', async (time, source_timezone, datetime, change) => {
  setClock('2027-07-01T20:00:00Z');
  const { call } = await useTime();
  const { target, clockChange } = await call('convert_time', {
    time,
    source_timezone,
    target_timezone: 'UTC',
  });
  expect(target.datetime).toBe(datetime);
  expect(clockChange).toEqual(change && expect.objectContaining(change));
});

test.each([
  ['北京时间', /mean "Asia\/Shanghai"\?/],
  ['Asia/Beijing', /mean "Asia\/Shanghai"\?/],
  ['Asia/Shangai', /mean "Asia\/Shanghai"\?/],
  ['new york', /mean "America\/New_York"\?/],
  ['Pacific Standard Time', /mean "America\/Los_Angeles"\?/],
  ['CST', /"Asia\/Shanghai" or "America\/Chicago"/],
  ['BST', /"Europe\/London" or "Asia\/Dhaka"/],
  ['西京', /Use an IANA name/],
])('the zone %s gets suggestions', async (timezone, hint) => {
  const { refusal } = await useTime();
  expect(await refusal('get_current_time', { timezone })).toMatch(hint);
});

test('a day alone, or an hour that may be in either half of the day, cannot be converted', async () => {
  const { refusal } = await useTime();
  expect(await refusal('convert_time', { time: '2027-01-31' })).toContain('no time of day');
  for (const time of ['明天3点', 'tomorrow at 3'])
    expect(await refusal('convert_time', { time })).toContain('before or after noon');
});
