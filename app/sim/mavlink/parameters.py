"""The parameter protocol."""

import math
import struct

from app.sim.mavlink.wire import Message, Wire, mav


class Parameters:
    def __init__(self, values: dict[str, float], wire: Wire, *, bytewise: bool) -> None:
        """With `bytewise` an integer's bytes are copied into the float field, and else it is converted."""
        self._values, self._wire, self._bytewise = dict(values), wire, bytewise
        self._names = list(values)
        self._integers = {name for name, value in values.items() if isinstance(value, int)}

    def __getitem__(self, name: str) -> float:
        return self._values[name]

    def hear(self, message: Message) -> None:
        """Neither stack answers for a name that it does not know."""
        match message.get_type():
            case "PARAM_REQUEST_LIST":
                names = self._names
            case "PARAM_REQUEST_READ" if message.param_index >= 0:
                names = self._names[message.param_index : message.param_index + 1]
            case _:
                names = [message.param_id] if message.param_id in self._values else []
        for name in names:
            if message.get_type() == "PARAM_SET":
                self._set(name, message.param_value, message.param_type)
            value = self._values[name]
            if self._bytewise and name in self._integers:
                (value,) = struct.unpack("<f", struct.pack("<i", value))
            place = len(self._names), self._names.index(name)
            self._wire.say(mav.MAVLink_param_value_message(name.encode(), value, self._type(name), *place))

    def _type(self, name: str) -> int:
        return mav.MAV_PARAM_TYPE_INT32 if name in self._integers else mav.MAV_PARAM_TYPE_REAL32

    def _set(self, name: str, value: float, stated_type: int) -> None:
        if not math.isfinite(value) or (self._bytewise and stated_type != self._type(name)):
            return
        if name in self._integers:
            value = struct.unpack("<i", struct.pack("<f", value))[0] if self._bytewise else round(value)
        self._values[name] = value
