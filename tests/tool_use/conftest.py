import json

import pytest

from saga_sim.icub import dataset
from saga_tool_use.classifier import Classifier


@pytest.fixture(scope="session")
def shipped():
    return Classifier.load(dataset.WEIGHTS)


@pytest.fixture
def saga(capsys):
    """Runs `saga tool ...` in this process, and returns its status and JSON."""
    from saga_bringup import cli

    def run(*words):
        status = cli.main(["tool", *map(str, words), "--json"])
        return status, json.loads(capsys.readouterr().out)

    return run
