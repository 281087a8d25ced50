# NOT RUN: it passes `docker compose config`, but no Docker engine was at hand to start it.
# See docs/operations.md for the .env file that it needs.
name: tocsin

services:
  tocsin:
    build: .
    init: true
    restart: unless-stopped
    # Longer than requests and sends get to finish.
    stop_grace_period: 30s
    depends_on:
      postgres:
        condition: service_healthy
    ports:
      - 127.0.0.1:8000:8000
    env_file: .env
    environment:
      TOCSIN_DATABASE_URL: postgresql://tocsin:${POSTGRES_PASSWORD:?}@postgres/tocsin
      TOCSIN_BASE_URL: ${TOCSIN_BASE_URL:-http://localhost:8000}
      # One that Tocsin made would be printed into the container's log.
      TOCSIN_ADMIN_TOKEN: ${TOCSIN_ADMIN_TOKEN:?}
      TOCSIN_SECRET_KEY: ${TOCSIN_SECRET_KEY:?}
    volumes:
      - data:/data

  postgres:
    image: postgres:18
    restart: unless-stopped
    shm_size: 256mb
    environment:
      POSTGRES_USER: tocsin
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?}
    healthcheck:
      # Over TCP, because the image first runs a server of its own on the socket alone.
      test: [CMD, pg_isready, --host=127.0.0.1, --username=tocsin]
      interval: 5s
      start_period: 30s
    volumes:
      - postgres:/var/lib/postgresql

volumes:
  data:
  postgres:
