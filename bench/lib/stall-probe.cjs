// Preloaded into a server: reports its CPU time, and the longest that it held the event loop since it was last asked.
function now() {
  const { user, system } = process.cpuUsage();
  return { cpu: (user + system) / 1000, time: performance.now() };
}

let last = now();
let stall = 0;

function tick() {
  const before = last;
  last = now();
  // Time in which another process had the core is no stall of this one.
  stall = Math.max(stall, Math.min(last.time - before.time, last.cpu - before.cpu));
}

setInterval(tick, 2).unref();
process.on('message', () => {
  tick();
  process.send({ cpu: last.cpu, stall });
  stall = 0;
});
process.channel.unref();
