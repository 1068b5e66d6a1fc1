import argparse

import pytest

from saga_core.errors import SagaError
from saga_policy.commands import train, tune


@pytest.mark.parametrize("command", [train, tune])
@pytest.mark.parametrize("options", [[], ["--overwrite"]])
def test_a_folder_as_the_output_is_refused_before_the_work(command, options, tmp_path):
    parser = argparse.ArgumentParser()
    command.add_arguments(parser)
    with pytest.raises(SagaError, match="is a folder; name a file"):
        command.run(parser.parse_args([str(tmp_path), "--out", str(tmp_path), *options]))
