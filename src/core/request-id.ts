/** The parameter that the idempotency guard adds to a tool. */
export const REQUEST_ID = {
  type: 'string',
  description: 'Optional unique id. Repeat it only to retry this same call, which then runs at most once.',
};
