# SAGA on a full ROS 2. compose.yaml builds it for Jazzy, for Humble, and for Jazzy with CUDA.
ARG ROS_DISTRO=jazzy
FROM ros:${ROS_DISTRO}-ros-base
SHELL ["/bin/bash", "-o", "pipefail", "-c"]

RUN apt-get update \
    && apt-get install --yes --no-install-recommends libegl1 libgl1-mesa-dri python3-venv \
    && rm -rf /var/lib/apt/lists/*

# PyTorch is most of the image, so it has a layer that no change to the source rebuilds.
ARG TORCH_INDEX=https://download.pytorch.org/whl/cpu
RUN python3 -m venv --system-site-packages /opt/venv \
    && /opt/venv/bin/pip install --no-cache-dir --upgrade pip \
    && /opt/venv/bin/pip install --no-cache-dir --index-url "${TORCH_INDEX}" torch torchvision "numpy<2"

WORKDIR /opt/saga
COPY . src/saga
RUN apt-get update \
    && rosdep update --rosdistro "${ROS_DISTRO}" \
    && rosdep install --from-paths src --ignore-src --default-yes \
    && rm -rf /var/lib/apt/lists/* \
    && /opt/venv/bin/pip install --no-cache-dir "./src/saga[console,datasets,resnet,sim]" "numpy<2" \
    && /ros_entrypoint.sh colcon build \
    && rm -rf build log

# Any user id may run it: all that it writes goes to the home folder, which compose.yaml mounts.
ENV PATH=/opt/venv/bin:${PATH} HOME=/data USER=saga NVIDIA_DRIVER_CAPABILITIES=compute,graphics,utility
WORKDIR /data
ENTRYPOINT ["/opt/saga/src/saga/docker/entrypoint.sh"]
CMD ["saga", "demo"]
