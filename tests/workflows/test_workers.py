import os
import subprocess
import sys

import pytest

from saga_core.errors import Code, SagaError
from saga_workflows.workers import Workers

ON_RAY = """
import os, ray.cluster_utils
from saga_core.errors import SagaError
from saga_workflows.workers import Workers

cluster = ray.cluster_utils.Cluster(True, head_node_args={"num_cpus": 1, "include_dashboard": False})
def work(job):
    if job < 0:
        raise SagaError("refused")
    return job * job, os.getpid()
answers = []
try:
    for job, (square, pid) in Workers(ray_address=cluster.address).map(work, [2, 3, -1], "jobs"):
        answers.append((job, square, pid != os.getpid()))
except SagaError as error:
    print(sorted(answers), error)
"""


def test_processes_answer_every_job_and_pass_on_a_refusal():
    def work(job):
        if job < 0:
            raise SagaError("refused", Code.NOT_FOUND)
        return job * job, os.getpid()

    answers = dict(Workers(2).map(work, range(5), "jobs"))
    assert {job: square for job, (square, _) in answers.items()} == {job: job * job for job in range(5)}
    assert os.getpid() not in {pid for _, pid in answers.values()}
    with pytest.raises(SagaError, match="refused") as caught:
        list(Workers(2).map(work, [1, -1], "jobs"))
    assert caught.value.code is Code.NOT_FOUND


def test_a_ray_cluster_does_too(isolated):
    env = {**os.environ, "RAY_USAGE_STATS_ENABLED": "0", "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0"}
    ran = subprocess.run([*isolated, sys.executable, "-c", ON_RAY], env=env, capture_output=True, text=True)
    assert ran.stdout.splitlines()[-1:] == ["[(2, 4, True), (3, 9, True)] refused"], ran.stderr
