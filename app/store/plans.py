"""Plans that the user has saved. A change to the table needs a migration."""

from datetime import datetime
from typing import Any

from sqlalchemy import JSON, select
from sqlalchemy.orm import Mapped, Session, mapped_column

from app.errors import NotFound
from app.store.models import Base
from app.store.store import Store, utc_now

_VERSION = 1


class SavedPlan(Base):
    __tablename__ = "plans"
    __table_args__ = ({"sqlite_autoincrement": True},)  # A deleted plan's id is never used again.

    id: Mapped[int] = mapped_column(primary_key=True)
    name: Mapped[str]
    version: Mapped[int] = mapped_column(default=_VERSION)  # Of `plan`.
    plan: Mapped[dict[str, Any]] = mapped_column(JSON)  # As the API takes it. It may be unfinished.
    basemap: Mapped[str | int | None] = mapped_column(JSON, nullable=True)
    saved_at: Mapped[datetime]  # UTC


class SavedPlans:
    def __init__(self, store: Store) -> None:
        self._store = store

    def newest(self, limit: int, before: int | None) -> list[SavedPlan]:
        query = select(SavedPlan).order_by(SavedPlan.id.desc()).limit(limit)
        with self._store.reads() as session:
            return list(session.scalars(query if before is None else query.where(SavedPlan.id < before)))

    def get(self, plan_id: int) -> SavedPlan:
        with self._store.reads() as session:
            return _find(session, plan_id)

    def save(self, plan_id: int | None, name: str, plan: dict[str, Any], basemap: str | int | None) -> SavedPlan:
        """A new one, or over an old one."""
        with self._store.sessions.begin() as session:
            saved = SavedPlan() if plan_id is None else _find(session, plan_id)
            saved.name, saved.plan, saved.basemap, saved.saved_at = name, plan, basemap, utc_now()
            session.add(saved)
        return saved

    def delete(self, plan_id: int) -> None:
        with self._store.sessions.begin() as session:
            session.delete(_find(session, plan_id))


def _find(session: Session, plan_id: int) -> SavedPlan:
    if saved := session.get(SavedPlan, plan_id):
        return saved
    raise NotFound(f"There is no saved plan {plan_id}.")
