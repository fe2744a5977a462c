"""The operator's standing orders, each as the reason to show."""

from __future__ import annotations

from dataclasses import dataclass, replace

from app.messages import OperatorOrder, Order


@dataclass(frozen=True)
class Orders:
    hold: str | None = None
    go_home: str | None = None
    land: str | None = None
    manual: bool = False  # The operator has taken the sticks.

    def after(self, given: OperatorOrder) -> Orders:
        """Resume ends a hold and nothing else. Taking the sticks and the operator's own Return end a hold too."""
        reason = given.reason.rstrip(".") or given.order.value
        match given.order:
            case Order.HOLD:
                return replace(self, hold=reason, manual=False)
            case Order.RESUME:
                return replace(self, hold=None)
            case Order.RETURN:
                return replace(self, hold=self.hold if given.automatic else None, go_home=self.go_home or reason)
            case Order.MANUAL:
                return self if self.go_home else replace(self, hold=None, manual=True)
            case Order.LAND | Order.EMERGENCY:
                return replace(self, land=self.land or reason)
