import { termsOf } from './words.ts';

// Everyday words for what tools do and act on. Most tools are described in English, whatever their users
// speak, so each group has its Chinese words too. Written by a model from general knowledge.
const GROUPS = `
search find lookup query 搜索 查找 查询 搜 找 查
get fetch retrieve read 获取 读取 查看 读
list enumerate 列出 列表
create add make 创建 新建 添加 新增
update edit modify change 更新 修改 编辑 更改
delete remove erase 删除 移除
write save store 写入 保存
send post 发送 发
run execute 运行 执行
start launch begin 启动 开始
stop halt terminate 停止 终止
open 打开
close 关闭
cancel 取消
copy duplicate 复制
move 移动
rename 重命名
upload 上传
download 下载
convert transform 转换
translate 翻译
calculate compute 计算
compare diff 比较 对比
summarize 总结 摘要
book reserve 预订 预约
buy purchase order 购买 下单 订单
pay payment 支付 付款
play 播放
set configure setting 设置 配置
file 文件
folder directory 文件夹 目录
document doc 文档
image picture photo 图片 照片 图像
video 视频
audio sound 音频 声音
music song 音乐 歌曲
movie film 电影
email mail 邮件 邮箱
message chat 消息 短信 聊天
notification alert reminder 通知 提醒 告警
calendar schedule 日历 日程
meeting appointment 会议
task todo 任务 待办
issue ticket bug 工单 问题 缺陷
project 项目
user account 用户 账号 账户
customer client 客户
contact 联系人
product item 商品 产品
stock inventory 库存 股票
price cost 价格
invoice bill 发票 账单
database db sql 数据库
table spreadsheet 表格 表
repository repo 仓库
branch 分支
commit 提交
merge 合并
code 代码
log 日志
error failure 错误
status state 状态
deploy release 部署 发布
server 服务器
web internet online 网页 网站 网络
browser 浏览器
screenshot 截图
news 新闻
weather forecast 天气 预报
time 时间
date 日期
location address place 位置 地址 地点
map route direction 地图 路线 导航
flight 航班 机票
hotel 酒店
`;

const synonyms = new Map<string, string[]>();
for (const line of GROUPS.trim().split('\n')) {
  const group = line.split(' ').map((word) => (/^\w/.test(word) ? (termsOf(word)[0] as string) : word));
  for (const term of group) synonyms.set(term, group);
}

export function synonymsOf(term: string): readonly string[] {
  return synonyms.get(term) ?? [];
}
