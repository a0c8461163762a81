// A small ticket service in memory, standing in for a company's own. It knows nothing of MCP.
import { createServer } from 'node:http';
import { json } from 'node:stream/consumers';

const { PORT = 8787, TICKETS_TOKEN = 'example-token' } = process.env;

const users = new Map([
  ['u1', { id: 'u1', name: '张三', team: 'Support', email: 'zhang.san@example.com' }],
  ['u2', { id: 'u2', name: '李四', team: 'Billing', email: 'li.si@example.com' }],
]);
const tickets = new Map();
const ticketsByKey = new Map();
let lastId = 0;

const problem = (status, message) => [status, { message }];

async function createTicket(request) {
  const fields = await json(request).catch(() => undefined);
  const key = request.headers['idempotency-key'];
  if (ticketsByKey.has(key)) return [200, ticketsByKey.get(key)];
  if (!fields?.title) return problem(422, 'A ticket needs a title.');
  if (fields.assignee && !users.has(fields.assignee))
    return problem(422, `There is no user ${fields.assignee}.`);
  const ticket = { priority: 'normal', status: 'open', ...fields, id: ++lastId };
  tickets.set(String(ticket.id), ticket);
  if (key) ticketsByKey.set(key, ticket);
  return [201, ticket];
}

function answer(request) {
  if (request.headers.authorization !== `Bearer ${TICKETS_TOKEN}`) return problem(401, 'The token is wrong.');
  const [path, query] = request.url.split('?');
  const [, kind, id] = path.split('/');
  const status = new URLSearchParams(query).get('status');
  switch (`${request.method} /${kind}${id ? '/{id}' : ''}`) {
    case 'GET /tickets':
      return [200, [...tickets.values()].filter((ticket) => !status || ticket.status === status).reverse()];
    case 'POST /tickets':
      return createTicket(request);
    case 'GET /tickets/{id}':
      return tickets.has(id) ? [200, tickets.get(id)] : problem(404, `There is no ticket ${id}.`);
    case 'DELETE /tickets/{id}':
      return tickets.delete(id) ? [204] : problem(404, `There is no ticket ${id}.`);
    case 'GET /users/{id}':
      return users.has(id) ? [200, users.get(id)] : problem(404, `There is no user ${id}.`);
    default:
      return problem(404, 'There is no such route.');
  }
}

const server = createServer(async (request, response) => {
  const [status, body] = await answer(request);
  response.writeHead(status, { 'content-type': 'application/json' }).end(JSON.stringify(body));
}).listen(PORT, '127.0.0.1', () => console.log(`Tickets at http://127.0.0.1:${server.address().port}`));
