#!/usr/bin/env bash
set -e
# shellcheck source=/dev/null
source /opt/saga/install/setup.bash
exec "$@"
