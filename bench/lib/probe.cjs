// Preloaded into each measured server, ours and the peers' alike: reports its CPU time and memory on request.
process.on('message', () => {
  const { user, system } = process.cpuUsage();
  process.send({ cpu: user + system, rss: process.memoryUsage.rss() });
});
process.channel?.unref();
