# docker compose -f compose.yaml -f compose.nvidia.yaml up
services:
  burnwatch:
    build:
      target: ${BURNWATCH_TARGET:-runtime}
    image: burnwatch:local-${BURNWATCH_TARGET:-runtime}
    command: ["${BURNWATCH_COMMAND:-run}"]
    deploy:
      resources:
        reservations:
          devices:
            - driver: nvidia
              count: all
              capabilities: [gpu, compute, utility, graphics]
