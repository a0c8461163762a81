import { baseLanguage } from './names.ts';

const WMO_CODES: Record<number, [english: string, chinese: string]> = {
  0: ['clear', '晴'],
  1: ['mainly clear', '晴间多云'],
  2: ['partly cloudy', '多云'],
  3: ['overcast', '阴'],
  45: ['fog', '雾'],
  48: ['rime fog', '冻雾'],
  51: ['light drizzle', '小毛毛雨'],
  53: ['moderate drizzle', '毛毛雨'],
  55: ['dense drizzle', '浓毛毛雨'],
  56: ['light freezing drizzle', '小冻毛毛雨'],
  57: ['dense freezing drizzle', '浓冻毛毛雨'],
  61: ['slight rain', '小雨'],
  63: ['moderate rain', '中雨'],
  65: ['heavy rain', '大雨'],
  66: ['light freezing rain', '小冻雨'],
  67: ['heavy freezing rain', '强冻雨'],
  71: ['slight snow', '小雪'],
  73: ['moderate snow', '中雪'],
  75: ['heavy snow', '大雪'],
  77: ['snow grains', '米雪'],
  80: ['slight rain showers', '小阵雨'],
  81: ['moderate rain showers', '阵雨'],
  82: ['violent rain showers', '强阵雨'],
  85: ['slight snow showers', '小阵雪'],
  86: ['heavy snow showers', '强阵雪'],
  95: ['thunderstorm', '雷暴'],
  96: ['thunderstorm with slight hail', '雷暴伴小冰雹'],
  99: ['thunderstorm with heavy hail', '雷暴伴大冰雹'],
};

/** In Chinese, or in English for any other language. */
export function describeCondition(code: number | null, language: string): string | null {
  if (code === null) return null;
  return WMO_CODES[code]?.[baseLanguage(language) === 'zh' ? 1 : 0] ?? `WMO code ${code}`;
}
