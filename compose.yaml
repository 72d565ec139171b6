# See docs/deployment.md.
name: muralsite

x-site: &site
  build: .
  init: true
  restart: unless-stopped
  environment:
    MURALSITE_URL: ${MURALSITE_URL:-http://localhost:8000}
    MURALSITE_LOG_FORMAT: json
    MURALSITE_TIME_ZONE: ${MURALSITE_TIME_ZONE:-UTC}
    DATABASE_URL: postgres://muralsite@postgres/muralsite
    # Apart from the URL, so that it needs no escaping.
    PGPASSWORD: &password ${POSTGRES_PASSWORD:?Put POSTGRES_PASSWORD in a file named .env}
    REDIS_URL: redis://valkey:6379/0
    # The proxy's requests come from Docker's gateway. Only the host's loopback reaches the published port.
    FORWARDED_ALLOW_IPS: 172.16.0.0/12,192.168.0.0/16
  volumes:
    - data:/data
    - backups:/backups

x-worker: &worker
  <<: *site
  # The web service migrates the database.
  depends_on:
    web: { condition: service_healthy }

services:
  web:
    <<: *site
    command: up --host 0.0.0.0 --web ${WEB_PROCESSES:-2} --cpu-workers 0 --gpu-workers 0
    ports: ["127.0.0.1:8000:8000"]
    depends_on:
      postgres: { condition: service_healthy }
      valkey: { condition: service_started }
    healthcheck:
      test: [CMD, python, -c, "import urllib.request as u; u.urlopen('http://localhost:8000/health/ready/')"]
      interval: 10s
      start_period: 5m

  cpu-worker:
    <<: *worker
    command: worker cpu
    scale: ${CPU_WORKERS:-2}

  # Long work, on processors. The low share keeps previews and pages quick beside it.
  batch-worker:
    <<: *worker
    command: worker gpu
    scale: ${BATCH_WORKERS:-1}
    cpu_shares: 256

  gpu-worker:
    <<: *worker
    profiles: [gpu]
    command: worker gpu
    cpu_shares: 256
    deploy:
      resources:
        reservations:
          devices: [{ driver: nvidia, count: 1, capabilities: [gpu] }]

  postgres:
    image: postgres:17
    restart: unless-stopped
    command: -c max_connections=200
    environment:
      POSTGRES_USER: muralsite
      POSTGRES_PASSWORD: *password
    volumes: ["database:/var/lib/postgresql/data"]
    healthcheck:
      # Over TCP, since the image's first start listens only on its socket until the database is made.
      test: [CMD, pg_isready, -h, localhost, -U, muralsite]
      interval: 5s

  # It keeps nothing: a lost message is sent again.
  valkey:
    image: valkey/valkey:8
    restart: unless-stopped
    command: [valkey-server, --save, ""]

volumes:
  data:
  backups:
  database:
