// Preloaded into a peer, so that whatever port it listens on is on loopback only.
const { Server } = require('node:net');

const { listen } = Server.prototype;
Server.prototype.listen = function onLoopback(where, ...rest) {
  const callback = rest.find((each) => typeof each === 'function');
  return listen.call(this, { port: Number(where?.port ?? where), host: '127.0.0.1' }, callback);
};
