# Set both secrets in .env beside this file, each to the output of: openssl rand -hex 32
services:
  mcpwright:
    build: .
    init: true
    restart: unless-stopped
    stop_grace_period: 20s
    deploy:
      replicas: 3
    environment:
      MCPWRIGHT_STORE: postgres://mcpwright:${POSTGRES_PASSWORD:?}@postgres/mcpwright
      MCPWRIGHT_API_KEY: ${MCPWRIGHT_API_KEY:?}
      PUBLIC_HOST: ${PUBLIC_HOST:-localhost}
    depends_on:
      postgres:
        condition: service_healthy

  postgres:
    image: postgres:15
    restart: unless-stopped
    environment:
      POSTGRES_USER: mcpwright
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?}
    volumes:
      - store:/var/lib/postgresql/data
    healthcheck:
      test: [CMD, pg_isready, -h, 127.0.0.1, -U, mcpwright]
      interval: 5s

  nginx:
    image: nginx:stable
    restart: unless-stopped
    # Only this machine, since keys would cross a network in the clear. Add TLS before opening it.
    ports:
      - 127.0.0.1:8080:8080
    volumes:
      - ./nginx.conf:/etc/nginx/conf.d/default.conf:ro
      - ./proxy.conf:/etc/nginx/mcpwright-proxy.conf:ro
    depends_on:
      mcpwright:
        condition: service_healthy

volumes:
  store:
