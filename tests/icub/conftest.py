import pytest

from saga_sim.icub.network import NoNamespaceError, YarpNetwork


@pytest.fixture
def network():
    try:
        with YarpNetwork() as network:
            yield network
    except NoNamespaceError as error:
        pytest.skip(str(error))
