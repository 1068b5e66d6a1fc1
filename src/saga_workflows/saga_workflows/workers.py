"""Runs independent jobs on all cores of this machine, or on a Ray cluster."""

import argparse
import functools
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, TypeVar

from saga_core.commands import positive_int
from saga_core.errors import SagaError

if TYPE_CHECKING:
    from saga_grounding.grounder import Grounder

WORKER_BYTES = 2 * 2**30
"""Each worker holds an encoder of its own."""

Job = TypeVar("Job")
Answer = TypeVar("Answer")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    where = parser.add_mutually_exclusive_group()
    where.add_argument("--jobs", type=positive_int, help="processes (default: one for each core, as memory allows)")
    where.add_argument("--ray", metavar="ADDRESS", help="run on this Ray cluster, such as 10.0.0.1:6379")


@functools.lru_cache(maxsize=1)
def grounder(encoder: str | None) -> "Grounder":
    """This process's own, which all its jobs share."""
    from saga_grounding.grounder import DEFAULT_ENCODER, Grounder

    return Grounder(encoder or DEFAULT_ENCODER)


@dataclass(frozen=True)
class Workers:
    processes: int | None = None
    ray_address: str | None = None

    @classmethod
    def of(cls, args: argparse.Namespace) -> "Workers":
        return cls(args.jobs, args.ray)

    def map(self, work: Callable[[Job], Answer], jobs: Sequence[Job], title: str) -> Iterator[tuple[Job, Answer]]:
        """Each job with its answer, as they finish. An answer does not depend on where it was worked out."""
        from tqdm import tqdm

        answers = self._on_ray(work, jobs, self.ray_address) if self.ray_address else self._here(work, jobs)
        yield from tqdm(answers, title, len(jobs))

    def _here(self, work: Callable[[Job], Answer], jobs: Sequence[Job]) -> Iterator[tuple[Job, Answer]]:
        import joblib
        import psutil

        processes = self.processes or min(joblib.cpu_count(), psutil.virtual_memory().available // WORKER_BYTES)
        with joblib.parallel_config("loky", inner_max_num_threads=1):
            pool = joblib.Parallel(max(min(processes, len(jobs)), 1), return_as="generator_unordered", max_nbytes=None)
            yield from pool(joblib.delayed(_on_one_thread)(work, job) for job in jobs)

    def _on_ray(self, work: Callable[[Job], Answer], jobs: Sequence[Job], address: str) -> Iterator[tuple[Job, Answer]]:
        import ray

        try:
            ray.init(address, logging_level="ERROR", log_to_driver=False)
        except (ConnectionError, ValueError) as error:
            raise SagaError(f"no Ray cluster answers at {address}; check it with `ray status`") from error
        try:
            remote, shared = ray.remote(_on_one_thread).options(memory=WORKER_BYTES), ray.put(work)
            waiting = [remote.remote(shared, job) for job in jobs]
            while waiting:
                (finished,), waiting = ray.wait(waiting)
                yield ray.get(finished)
        except ray.exceptions.RayTaskError as error:
            raise error.cause from error
        finally:
            ray.shutdown()


def _on_one_thread(work: Callable[[Job], Answer], job: Job) -> tuple[Job, Answer]:
    """Sums round differently with more threads, and a closed loop makes much of that."""
    import torch

    threads = torch.get_num_threads()
    torch.set_num_threads(1)
    try:
        return job, work(job)
    finally:
        torch.set_num_threads(threads)
