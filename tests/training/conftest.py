from tests.networks.conftest import one_thread

__all__ = ["one_thread"]
