"""Orders that call a flight off, left in its folder while it cannot be reached. They outlast the station."""

from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from pydantic import TypeAdapter

from app.messages import CALLING_OFF, OperatorInput, OperatorOrder, ToDrone

ORDERS_FILE = ".orders"


@dataclass(frozen=True)
class _Line:
    order: OperatorOrder
    drone: int | None


_JSON = TypeAdapter(_Line)


def leave_order(mission_dir: Path, order: OperatorOrder, drone: int | None) -> None:
    """It must be sent as well, since the disk may fail. To get one of these orders twice does no harm."""
    if order.order in CALLING_OFF:
        with suppress(OSError), (mission_dir / ORDERS_FILE).open("ab") as file:
            file.write(_JSON.dump_json(_Line(order, drone)) + b"\n")


def clear_orders(mission_dir: Path) -> None:
    with suppress(OSError):
        (mission_dir / ORDERS_FILE).unlink()


class LeftOrders:
    def __init__(self, mission_dir: Path) -> None:
        self._file, self._taken = mission_dir / ORDERS_FILE, 0

    def take_new(self) -> list[OperatorInput]:
        try:
            lines = self._file.read_bytes().split(b"\n")[self._taken : -1]  # The last is not whole yet.
        except OSError:
            return []
        self._taken += len(lines)
        orders: list[OperatorInput] = []
        for text in lines:
            with suppress(ValueError):
                line = _JSON.validate_json(text)
                if line.order.order in CALLING_OFF:
                    orders.append(line.order if line.drone is None else ToDrone(line.drone, line.order))
        return orders
