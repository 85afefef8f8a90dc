# Needs POSTGRES_PASSWORD in .env, where any TASTEMAKER_* settings go too: see docs/operations.md.
x-tastemaker: &tastemaker
  build: .
  init: true
  env_file:
    - path: .env
      required: false
  environment:
    TASTEMAKER_DATA_DIR: /data
    TASTEMAKER_DATABASE_URL: ${TASTEMAKER_DATABASE_URL:-postgresql://tastemaker@postgres/tastemaker}
    PGPASSWORD: &password ${POSTGRES_PASSWORD:?put a password of your own in .env}
  volumes:
    - data:/data

x-after-migration: &after-migration
  restart: unless-stopped
  depends_on:
    migrate:
      condition: service_completed_successfully

services:
  postgres:
    image: postgres:17 # another major version would not open an existing volume
    restart: unless-stopped
    environment:
      POSTGRES_USER: tastemaker
      POSTGRES_PASSWORD: *password
    volumes:
      - postgres:/var/lib/postgresql/data
    healthcheck:
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, tastemaker]
      interval: 2s
      retries: 30

  migrate:
    <<: *tastemaker
    command: [tastemaker, migrate]
    depends_on:
      postgres:
        condition: service_healthy

  api:
    <<: [*tastemaker, *after-migration]
    command: [tastemaker, serve, --host, 0.0.0.0, --no-trainer]
    ports:
      - 127.0.0.1:8000:8000
    stop_grace_period: 35s
    healthcheck:
      test:
        - CMD
        - python
        - -c
        - import urllib.request as web; web.urlopen("http://127.0.0.1:8000/health/ready")
      interval: 10s
      start_period: 120s

  trainer:
    <<: [*tastemaker, *after-migration]
    command: [tastemaker-trainer, run]
    healthcheck:
      test: [CMD, tastemaker-trainer, health]
      interval: 30s
      start_period: 60s

volumes:
  data:
  postgres:
