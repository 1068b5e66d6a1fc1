import pytest

from saga_sim.icub.network import NoNamespaceError, YarpNetwork


@pytest.fixture
def network():
    pytest.importorskip("yarp", reason="needs YARP, which ./saga brings only where no ROS is sourced")
    try:
        with YarpNetwork() as network:
            yield network
    except NoNamespaceError as error:
        pytest.skip(str(error))
