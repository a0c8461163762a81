FROM node:22-slim
WORKDIR /app
COPY package*.json ./
RUN npm install --omit=dev && npm cache clean --force
# Add your own modules here. Never copy .env into an image.
COPY mcpwright.json ./

# With the store in PostgreSQL, the data folder holds only caches.
ENV NODE_ENV=production MCPWRIGHT_HOME=/home/node/data
USER node
EXPOSE 3000
HEALTHCHECK --interval=10s CMD ["node", "-e", "fetch('http://127.0.0.1:3000/healthz').then(({ ok }) => process.exit(ok ? 0 : 1))"]
# Node itself, not npx, so that SIGTERM reaches the server and it drains.
CMD ["node", "node_modules/mcpwright/dist/cli.js", "serve", "mcpwright.json", "--http", "0.0.0.0:3000"]
