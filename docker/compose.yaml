# docker compose -f docker/compose.yaml run --rm jazzy saga demo
#
# Each service has a profile, so `up` starts nothing unasked: Jazzy's discovery traffic can crash Humble's nodes.
name: saga

x-saga: &saga
  network_mode: host  # DDS finds the lab's other nodes by multicast.
  ipc: host  # It reaches those on this machine through shared memory.
  init: true
  stop_grace_period: 20s  # The driver stops the robot and returns its lease.
  user: ${SAGA_USER:-1000:1000}
  environment:
    - BOSDYN_CLIENT_PASSWORD
    - BOSDYN_CLIENT_USERNAME
    - HF_HUB_OFFLINE
    - OPENAI_API_KEY
    - ROS_DOMAIN_ID
  volumes:
    - ${SAGA_DATA:-..}:/data

x-build: &build
  context: ..
  dockerfile: docker/Dockerfile

services:
  jazzy:
    <<: *saga
    profiles: [jazzy]
    build: *build

  humble:
    <<: *saga
    profiles: [humble]
    build:
      <<: *build
      args:
        ROS_DISTRO: humble

  gpu:
    <<: *saga
    profiles: [gpu]
    build:
      <<: *build
      args:
        TORCH_INDEX: https://download.pytorch.org/whl/cu128
    deploy:
      resources:
        reservations:
          devices:
            - driver: nvidia
              count: all
              capabilities: [gpu]
