// Preloaded into each measured server, ours and the peers' alike: reports its CPU time and memory on request.
process.on('message', (wanted) => {
  if (wanted === 'live heap') globalThis.gc();
  const { user, system } = process.cpuUsage();
  process.send({ cpu: user + system, ...process.memoryUsage() });
});
process.channel?.unref();
