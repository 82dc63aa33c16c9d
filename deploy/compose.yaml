# Two replicas with TLS and tokens. docs/containers.md says how to fill secrets/.
name: satfolio

x-replica: &replica
  image: satfolio:0.1.0
  pull_policy: never
  restart: unless-stopped
  environment:
    SATFOLIO_TLS_CERT: /run/secrets/tls.crt
    SATFOLIO_TLS_KEY: /run/secrets/tls.key
    SATFOLIO_CALLERS: /run/secrets/callers.toml
    SATFOLIO_METRICS_LISTEN: 0.0.0.0:9464
    SATFOLIO_DRAIN_TIMEOUT: "20"
  secrets: [tls.crt, tls.key, callers.toml]
  stop_grace_period: 30s # Above the drain timeout.
  read_only: true
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  # The daemon fits its workers and their memory to these.
  cpus: 2
  mem_limit: 8g
  networks:
    default:
      aliases: [satfolio] # Other services get the addresses of both, and use them in turn.

services:
  satfolio-0:
    <<: *replica
    ports: ["127.0.0.1:50051:50051"]
    volumes: ["state-0:/var/lib/satfolio"]
  satfolio-1:
    <<: *replica
    ports: ["127.0.0.1:50061:50051"]
    volumes: ["state-1:/var/lib/satfolio"]

volumes:
  state-0:
  state-1:

secrets:
  tls.crt:
    file: secrets/tls.crt
  tls.key:
    file: secrets/tls.key
  callers.toml:
    file: secrets/callers.toml
