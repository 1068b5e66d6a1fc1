import pytest

from saga_ros import domains


@pytest.fixture(scope="session", autouse=True)
def private_domain():
    """No test, and no process that one starts, can reach a graph outside this run."""
    with domains.private() as domain_id:
        yield domain_id


@pytest.fixture
def session():
    """A client in the root namespace. `session.executor.add_node` also spins a node made on `session.context`."""
    from saga_ros.clients.session import Session

    with Session("test") as session:
        yield session
