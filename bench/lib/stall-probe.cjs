// Preloaded after the probe: adds to each of its reports the longest hold on the event loop since the last, in ms.
// A hold counts for no more than the CPU used meanwhile, so that a busy machine does not pass for one.
let last = { time: performance.now(), usage: process.cpuUsage() };
let longest = 0;

function tick() {
  const { user, system } = process.cpuUsage(last.usage);
  longest = Math.max(longest, Math.min(performance.now() - last.time, (user + system) / 1000));
  last = { time: performance.now(), usage: process.cpuUsage() };
}
setInterval(tick, 4).unref();

const send = process.send.bind(process);
process.send = (report) => {
  tick();
  send({ ...report, stall: longest });
  longest = 0;
};
