import { expect, test } from 'vitest';
import { Dates } from '../../../src/servers/todo/dates.ts';
import { setClock } from '../todo/support.ts';

// In Shanghai it is Wednesday 6 January, 07:30; in UTC it is still Tuesday.
const NOW = '2027-01-05T23:30:00Z';

function read(text: string) {
  const dates = new Dates('Asia/Shanghai');
  return dates.dueText(dates.readDue(text).due);
}

const READINGS = {
  '2027-01-31':
    "2027-01-31|2027/1/31|2027.01.31|20270131|31/01/2027|1/31/2027|31.1.2027|Jan 31|31 January 2027|January 31st, 2027|end of month|by the end of the month|the 31st|月底|本月底|这个月底前|1月底|31号|一月三十一日|２０２７年１月３１日|二〇二七年一月三十一号|1月31日(周日)|1/31/27|31-Jan-2027|Jan 31, '27|Sunday the 31st|Sun 1/31|1/31 (Sun)|the thirty-first|EOM|month end|last day of the month|last Sunday of January|本月最后一天|1月最后一个周日|27年1月31日|1.31号|周日(1月31日)|1月份|本月下旬",
  '2027-01-06':
    'today|tonight|Wednesday|this afternoon|EOD|今天|今晚|周三|COB|later today|今天下班前|今日之内|下午',
  '2027-01-07':
    'tomorrow|Tomorrow morning|by tomorrow|明天|明天下午|明早|明天之前|tmrw|first thing tomorrow|明儿|明天一早|最晚明天',
  '2027-01-08':
    'Friday|this Friday|on fri|day after tomorrow|in two days|后天|後天|两天后|周五|本周五|周五前|EOD Friday|no later than Fri.|周五截止|before Friday',
  '2027-01-09': 'in 3 days|3 days from now|大后天|三天后|3天内|过三天|+3d|三日内',
  '2027-01-10': 'this weekend|Sunday|end of the week|this week|周末|这个周末|周日|星期天|本周内',
  '2027-01-11': 'Monday|next Monday|周一|下周一|下個禮拜一',
  '2027-01-15':
    'next Friday|Friday next week|next week Friday|Friday, Jan 15|下周五|15号|a week from Friday|mid-January|下周的周五|月中',
  '2027-01-17': 'next Sunday|next weekend|next week|下周日|下周末|下周',
  '2027-01-18': '下下周一',
  '2027-01-20': "in 2 weeks|两周后|两个星期以后|in a fortnight|in two weeks' time",
  '2027-01-04': '本周一|前天|2 days ago|last Monday',
  '2027-02-05': '下个月5号|the 5th of next month|5号',
  '2027-02-06': 'in a month|一个月后',
  '2027-02-28': '下月底|下个月月底|end of next month|2月底',
  '2027-01-13': 'this coming Wednesday|a week from today|一周内',
  '2027-01-22': 'Friday after next|Friday in two weeks|两周后的周五',
  '2027-02-01': 'start of next month|first Monday of February|月初|下月初|下个月第一个周一',
  '2027-03-31': 'March|end of March|Q1|EOQ|3月|一季度|季度末',
  '2027-12-24': 'Christmas Eve|the day before Christmas|平安夜',
  '2027-10-01': '国庆节前',
  '2028-12-31': 'next year|明年|2028年内',
  '2027-01-07T14:45:00+08:00':
    'tomorrow 245pm|tomorrow at two forty-five pm|quarter to 3pm tomorrow|明天下午三点差一刻',
  '2027-07-06': '半年后',
  '2027-12-31': '年底|今年年底|end of the year',
  '2028-01-03': 'Jan 3|1月3日',
  '2028-02-29': '2月29日',
  '2028-03-01': '明年3月1日',
  '2027-01-07T15:00:00+08:00':
    "明天下午3点|明天下午三点整|明天 15:00|2027年1月7日 15:00:00|明天下午3:00|明天15点|tomorrow 3pm|tomorrow at 15:00|3 p.m. tomorrow|tomorrow afternoon at 3|in 1 day at 3pm|2027-01-07 15:00|2027-01-07 3pm|2027-01-07T07:00:00Z|2027-01-07T02:00-05:00|2027-01-07 下午3点|tomorrow 7am UTC|tomorrow 7am Europe/London|tmr @ 3p|three o'clock tomorrow afternoon|3pm 2027-01-07|Thu, 07 Jan 2027 07:00:00 GMT|Thu Jan 07 2027 15:00:00 GMT+0800 (China Standard Time)|Jan 7, 2027, 3:00:00 PM|tomorrow 2am ET|2027-01-07 02:00-05:00|tomorrow before 3pm|before 3pm tomorrow|tomorrow 4pm Tokyo time|明天3pm|明天下午3点左右|1/7 下午3点|伦敦时间明天早上7点",
  '2027-01-07T00:00:00+08:00':
    '今晚12点|晚上12点|tonight at midnight|midnight|明天凌晨0点|明天早上0点|2027-01-06T24:00',
  '2027-01-07T01:00:00+08:00': '今晚1点|tonight at 1am|凌晨1点',
  '2027-01-06T13:00:00+08:00': '中午1点|1pm|13:00',
  '2027-01-06T15:15:00+08:00': '下午三点一刻|下午3点15分',
  '2027-01-06T20:30:00+08:00': '今晚8点半|tonight at 8:30',
  '2027-01-07T12:00:00+08:00': '明天中午|tomorrow noon',
  '2027-01-07T09:00:00+08:00': '明天9点|明早九点|tomorrow at 9',
  '2027-01-06T08:00:00+08:00': '半小时后|in 30 minutes|in half an hour',
  '2027-01-06T09:00:00+08:00':
    '一个半小时后|in 1.5 hours|1h30m|in an hour and a half|in ninety minutes|1小时30分钟后',
};

test.each(Object.entries(READINGS))('ways to say %s', (due, texts) => {
  setClock(NOW);
  for (const text of texts.split('|')) expect.soft(read(text), text).toBe(due);
});

test('just after midnight, an hour of the night with no day is still to come', () => {
  setClock('2027-01-05T16:30:00Z');
  for (const text of ['半夜2点', '2 at night']) expect(read(text), text).toBe('2027-01-06T02:00:00+08:00');
});

test.each([
  ['01/02/2027', 'ambiguous'],
  ['1/2', 'ambiguous'],
  ['by 01/02/2027', 'ambiguous'],
  ['tomorrow at 3', 'ambiguous'],
  ['明天3点', 'ambiguous'],
  ['Fri 15', 'ambiguous'],
  ['7点', 'ambiguous'],
  ['tomorrow 3pm CST', 'ambiguous'],
  ['27-01-31', 'four digits'],
  ['2027-02-30', 'no day 30'],
  ['2027年2月29日', 'no day 29'],
  ['2027-13-01', 'no month 13'],
  ['2027-01-31T25:00', 'no 25:00'],
  ['Feb 30', 'no day 30'],
  ['Jan 32', 'no day 32'],
  ['by March', 'no day'],
  ['Saturday 10.30', 'ambiguous'],
  ['May 5 10', 'not understood'],
  ['tomorrow 10 to 11', 'not understood'],
  ['tomorrow evening at 9am', 'not in the night'],
  ['1月15日 周四', 'is a Friday'],
  ['美国时间明天9点', 'ambiguous'],
  ['before next week', 'no day before 2027-01-11'],
  ['before March', 'no day before 2027-03-01'],
  ['下周之前', 'no day before 2027-01-11'],
  ['周末前', 'no day before 2027-01-09'],
  ['3月份之前', 'no day before 2027-03-01'],
  ['Monday before Jan 25', 'not understood'],
  ['Friday before next week', 'not understood'],
  ['Jan 15 1430', 'not understood'],
  ['10.30', 'a day or a time'],
  ['3-5号', 'range'],
  ['两月内', 'ambiguous'],
  ['09:00-10:00', 'range'],
  ['2027-01-31 09:00-09:30', 'range'],
  ['周五以后', 'not understood'],
  ['Monday Jan 15 2027', 'is a Friday'],
  ['tomorrow 25:00', 'no hour 25'],
  ['Friday unless it rains', '"unless it rains" was not understood'],
  ['tomorrow 3pm-5pm', 'range'],
  ['in a few days', 'not exact'],
  ['两三天后', 'not an exact number'],
  ['明天开会', '"开会" was not understood'],
  ['明天下午25点', 'there is no'],
  ['下周下午3点', 'more than one day'],
  ['农历八月十五', 'lunar'],
])('%s is refused with the cause', (text, cause) => {
  setClock(NOW);
  expect(() => read(text)).toThrow(cause);
});
