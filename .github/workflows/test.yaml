name: test

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

env:
  HF_HOME: /tmp/huggingface
  PIP_EXTRA_INDEX_URL: https://download.pytorch.org/whl/cpu  # CUDA's libraries would fill the disk.

defaults:
  run:
    shell: bash

jobs:
  without-ros:
    runs-on: ubuntu-24.04
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v4
      - name: Allow the network namespace that YARP's tests run in
        run: sudo sysctl kernel.apparmor_restrict_unprivileged_userns=0
      - run: .ci/run
      - name: Install from a wheel and from git, and run the commands
        run: |
          sudo apt-get update && sudo apt-get install --yes libegl1 libgl1-mesa-dri python3-dev
          ./saga exec python benchmarks/installs.py --python /usr/bin/python3

  with-ros:
    runs-on: ubuntu-24.04
    timeout-minutes: 60
    strategy:
      fail-fast: false
      matrix:
        distro: [jazzy, humble]
    container:
      image: ros:${{ matrix.distro }}-ros-base
      options: --shm-size=1g
    steps:
      - uses: actions/checkout@v4
      - name: Install the system's packages
        run: |
          apt-get update
          apt-get install --yes libegl1 libgl1 libgl1-mesa-dri libgomp1 python3-venv \
            "ros-$ROS_DISTRO-"{cv-bridge,launch-pytest,sensor-msgs-py}
          rosdep update --rosdistro "$ROS_DISTRO"
          rosdep install --from-paths src --ignore-src --default-yes
      - name: Set up, and make sure that the tests which need a full ROS will not skip
        run: /ros_entrypoint.sh ./saga exec python -c "import cv_bridge, launch_pytest, launch_ros, sensor_msgs_py"
      - run: /ros_entrypoint.sh ./saga exec playwright install --with-deps chrome
      - run: /ros_entrypoint.sh ./saga exec python -m pytest
      - run: /ros_entrypoint.sh colcon build
      - name: Test the workspace, and its launch files under launch_pytest
        run: |
          # shellcheck source=/dev/null
          source install/setup.bash
          ./saga exec /usr/bin/colcon test --return-code-on-test-failure --event-handlers console_cohesion+
          ./saga exec python -m pytest tests/bringup/test_launch.py

  images:
    runs-on: ubuntu-24.04
    timeout-minutes: 60
    strategy:
      matrix:
        service: [jazzy, humble]
    steps:
      - uses: actions/checkout@v4
      - run: SAGA_USER="$(id -u):$(id -g)" docker compose -f docker/compose.yaml run --rm ${{ matrix.service }} saga demo
