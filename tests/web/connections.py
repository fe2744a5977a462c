import threading
from contextlib import contextmanager

from tests.station.helpers import eventually


@contextmanager
def giving_threads_back():
    """Every connection that the block opens must end. Earlier tests' connections may still be ending."""
    earlier = set(threading.enumerate())
    yield
    eventually(lambda: all(each in earlier or each.name != "connection" for each in threading.enumerate()), 20)
