name: vuelta

services:
  postgres:
    image: postgres:17
    restart: unless-stopped
    environment:
      POSTGRES_USER: vuelta
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?set it in .env}
    ports: ["127.0.0.1:5432:5432"]
    volumes: ["database:/var/lib/postgresql/data"]
    healthcheck:
      test: ["CMD", "pg_isready", "--host", "127.0.0.1", "--username", "vuelta"]
      interval: 5s
      retries: 12

  redis:
    image: redis:7
    restart: unless-stopped
    # It holds only wake-ups, so nothing is saved.
    command: ["redis-server", "--save", "", "--requirepass", "${REDIS_PASSWORD:?set it in .env}"]
    environment:
      REDISCLI_AUTH: ${REDIS_PASSWORD}
    ports: ["127.0.0.1:6379:6379"]
    healthcheck:
      test: ["CMD-SHELL", "redis-cli ping | grep -q PONG"]
      interval: 5s
      retries: 12

  worker:
    build: .
    command: ["worker", "-j", "1"]
    init: true
    restart: unless-stopped
    stop_grace_period: 15s
    deploy:
      replicas: 2
    depends_on: &servers
      postgres: {condition: service_healthy}
      redis: {condition: service_healthy}
    environment: &settings
      VUELTA_DB: postgresql://vuelta:${POSTGRES_PASSWORD}@postgres/vuelta
      VUELTA_BROKER: redis://:${REDIS_PASSWORD}@redis/0
      # Without it the containers run only the built-in problems.
      VUELTA_KEY: ${VUELTA_KEY:-}
    volumes: ["kernels:/home/vuelta/kernels"]
    healthcheck:
      test: ["CMD-SHELL", "vuelta workers | grep -qw $$(hostname)"]
      interval: 30s
      start_period: 30s

  dashboard:
    build: .
    # Without VUELTA_TOKEN only this service stops. A random token would be printed to its log.
    entrypoint: ["sh", "-c"]
    command: [': "$${VUELTA_TOKEN:?set it in .env}"; exec vuelta serve --host 0.0.0.0']
    init: true
    restart: unless-stopped
    depends_on: *servers
    environment:
      <<: *settings
      VUELTA_TOKEN: ${VUELTA_TOKEN:-}
    ports: ["127.0.0.1:8765:8765"]
    healthcheck:
      test: ["CMD", "python", "-c", "import urllib.request as u; u.urlopen('http://127.0.0.1:8765/healthz')"]
      interval: 30s
      start_period: 30s

volumes:
  database:
  kernels:
